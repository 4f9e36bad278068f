//! The HTTP server. Each request has a thread, so a client that stalls holds up only itself.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    sync::{Arc, atomic::AtomicBool},
    thread,
    time::{Duration, Instant, SystemTime},
};

use pcn_core::policy::config::Dashboard;
use serde::Serialize;
use tiny_http::{Method, Request};

use super::{
    Snapshot, board,
    http::{self, Stream},
    page,
};
use crate::app::{
    error::{Error, Result},
    store::History,
};

/// Requests being answered at once, and how many of them may be event streams.
const MOST_REQUESTS: usize = 256;
const MOST_STREAMS: usize = 32;
/// No endpoint takes a body, and a browser's headers are a fraction of this.
const MOST_BYTES: usize = 64 * 1024;
const HEARTBEAT: Duration = Duration::from_secs(5);
const HISTORY_EVERY: Duration = Duration::from_secs(60);
/// A port is free a few milliseconds after its server has stopped.
const REBIND: Duration = Duration::from_millis(500);

/// How a server is reached.
pub struct Access {
    pub config: Dashboard,
    bound: SocketAddr,
    token: String,
    /// Each stream holds a clone, so the count of these is the count of streams.
    streams: Arc<()>,
    is_stopped: AtomicBool,
    /// What `POST /stop` does.
    stop: fn() -> bool,
}

impl Access {
    pub fn address(&self) -> String {
        let ip = if self.bound.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { self.bound.ip() };
        format!("http://{}", SocketAddr::new(ip, self.bound.port()))
    }

    pub fn link(&self) -> String {
        format!("{}/?token={}", self.address(), self.token)
    }

    /// The comparison takes as long for a near miss as for any other.
    fn admits(&self, request: &Request) -> bool {
        let bearer = http::header(request, "Authorization").and_then(|value| value.strip_prefix("Bearer "));
        let given = http::parameter(request, "token").or(bearer).unwrap_or_default();
        let differences = given.bytes().zip(self.token.bytes()).fold(0, |bits, (a, b)| bits | (a ^ b));
        given.len() == self.token.len() && differences == 0
    }

    /// A web page can point its own name at this machine, but it cannot be served under an address or `localhost`.
    /// Any port will do, for the sake of SSH tunnels.
    fn is_addressed_by(&self, request: &Request) -> bool {
        let Some(host) = http::header(request, "Host") else { return false };
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        let known = ["localhost", self.config.bind_host.trim()].iter().any(|known| name.eq_ignore_ascii_case(known));
        (known || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok())
            && http::header(request, "Origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
    }
}

/// It stops when dropped.
pub struct Server {
    pub access: Arc<Access>,
    http: Arc<tiny_http::Server>,
}

impl Server {
    pub fn start(config: &Dashboard, last: Option<&Access>, stop: fn() -> bool) -> Result<Self> {
        Self::try_start(config, last, stop).map_err(|cause| {
            Error::Refused(format!(
                "The dashboard cannot listen on \"{}\" (dashboard.bindHost): {cause}",
                config.bind_host
            ))
        })
    }

    fn try_start(config: &Dashboard, last: Option<&Access>, stop: fn() -> bool) -> io::Result<Self> {
        let host = Some(config.bind_host.trim().trim_matches(['[', ']'])).filter(|host| !host.is_empty());
        let bind = |port: u16| TcpListener::bind((host.unwrap_or("127.0.0.1"), port));
        let last_port = last.filter(|last| last.config.port == config.port).map(|last| last.bound.port());
        let (wanted, started) = (last_port.unwrap_or(config.port), Instant::now());
        let mut listener = bind(wanted);
        while listener.is_err() && last_port.is_some() && started.elapsed() < REBIND {
            thread::sleep(Duration::from_millis(5));
            listener = bind(wanted);
        }
        let listener = listener.or_else(|_| bind(0))?;
        let bound = listener.local_addr()?;
        // Whoever has taken over the old address may have been sent the old token by a tab.
        let token = last.filter(|last| last.bound == bound).map_or_else(page::secret, |last| last.token.clone());
        let access = Arc::new(Access {
            config: config.clone(),
            bound,
            token,
            streams: Arc::default(),
            is_stopped: false.into(),
            stop,
        });
        let http = Arc::new(tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?);
        let server = Self { access: Arc::clone(&access), http: Arc::clone(&http) };
        thread::Builder::new().spawn(move || dispatch(&http, &access))?;
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
        self.access.is_stopped.store(true, std::sync::atomic::Ordering::SeqCst);
        board::wake();
    }
}

fn dispatch(http: &tiny_http::Server, access: &Arc<Access>) {
    for request in http.incoming_requests() {
        // Each thread holds a clone. A failed write only means that the client has gone.
        let access = Arc::clone(access);
        let _ = if Arc::strong_count(&access) > MOST_REQUESTS {
            http::refuse(request, "503 Service Unavailable", "Too many requests at once.")
        } else {
            thread::Builder::new().spawn(move || answer(request, &access)).map(drop)
        };
    }
}

fn answer(request: Request, access: &Arc<Access>) -> io::Result<()> {
    let headers: usize = request.headers().iter().map(|header| header.field.as_str().len() + header.value.len()).sum();
    if (request.url().len() + headers).saturating_add(request.body_length().unwrap_or(0)) > MOST_BYTES {
        return http::refuse(request, "413 Content Too Large", "A request may be 64 KB at most.");
    }
    if !access.is_addressed_by(&request) {
        return http::refuse(request, "403 Forbidden", "The request's Host or Origin is not this server.");
    }
    let admitted = access.admits(&request);
    let wanted = http::parameter(&request, "session").unwrap_or_default().to_owned();
    match (request.method(), http::path(&request)) {
        (Method::Get, "/health") => {
            http::json(request, &format!(r#"{{"status":"ok","port":{}}}"#, access.bound.port()))
        }
        (Method::Get, "/" | "/report.html") => {
            let look = admitted.then(|| Look::at(&wanted)).flatten();
            let page = page::live(look.as_ref().map(|look| (&look.snapshot, look.history())));
            http::html(request, &page.policy, &page.html)
        }
        (Method::Get, "/events") | (Method::Post, "/stop") if !admitted => {
            http::refuse(request, "401 Unauthorized", "This needs the token in the link that /context-map prints.")
        }
        (Method::Get, "/events") => stream(request, access, &wanted),
        (Method::Post, "/stop") => {
            (access.stop)();
            http::json(request, r#"{"status":"stopped"}"#)
        }
        (_, "/" | "/report.html" | "/health" | "/events" | "/stop") => {
            http::refuse(request, "405 Method Not Allowed", "/stop takes POST, and the rest GET.")
        }
        _ => http::refuse(request, "404 Not Found", "There is no such page."),
    }
}

/// A session as it is now.
struct Look {
    snapshot: Snapshot,
    database: Option<std::path::PathBuf>,
}

impl Look {
    /// The session of that id, or else the first.
    fn at(wanted: &str) -> Option<Self> {
        let sessions = board::sessions();
        let shared = sessions.iter().find(|served| served.id == wanted).or(sessions.first())?.engine.upgrade()?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64;
        let engine = shared.lock();
        Some(Self { snapshot: Snapshot { sessions, ..Snapshot::of(&engine, now) }, database: engine.database() })
    }

    fn history(&self) -> History {
        History::read(self.database.as_deref(), &self.snapshot.id)
    }
}

/// Sends only the latest state, so a slow client has nothing piling up.
fn stream(request: Request, access: &Arc<Access>, wanted: &str) -> io::Result<()> {
    fn send(stream: &mut Stream, event: &str, data: &impl Serialize) -> io::Result<()> {
        stream.send(event, &serde_json::to_string(data)?)
    }
    let place = Arc::clone(&access.streams);
    if Arc::strong_count(&place) > MOST_STREAMS + 1 {
        return http::refuse(request, "503 Service Unavailable", "Too many tabs are open.");
    }
    let mut stream = Stream::open(request)?;
    let mut history_sent: Option<(String, Instant)> = None;
    let mut seen = 0;
    loop {
        let version = board::wait(seen, HEARTBEAT);
        if access.is_stopped.load(std::sync::atomic::Ordering::SeqCst) {
            break;
        }
        let changed = std::mem::replace(&mut seen, version) != version;
        let Some(look) = changed.then(|| Look::at(wanted)).flatten() else {
            stream.beat()?;
            continue;
        };
        send(&mut stream, "snapshot", &look.snapshot)?;
        if history_sent.as_ref().is_none_or(|(id, at)| *id != look.snapshot.id || at.elapsed() > HISTORY_EVERY) {
            send(&mut stream, "history", &look.history())?;
            history_sent = Some((look.snapshot.id, Instant::now()));
        }
    }
    stream.send("stopped", "null")?;
    stream.end()
}
