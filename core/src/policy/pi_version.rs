//! Which versions of Pi this package runs in.

const OLDEST: (u32, u32) = (1, 11);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Support {
    Full,
    /// A later major version. The package runs, and the doctor gives this warning.
    Untested(String),
    /// The package stands aside, with this notice.
    TooOld(String),
}

pub fn support(version: &str) -> Support {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    let (found, (major, minor)) = ((numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)), OLDEST);
    if found < OLDEST {
        Support::TooOld(format!("needs Pi {major}.{minor} or later, and this one is {version}"))
    } else if found.0 > major {
        Support::Untested(format!("{version}; this package is made for {major}.{minor} and later {major}.x"))
    } else {
        Support::Full
    }
}
