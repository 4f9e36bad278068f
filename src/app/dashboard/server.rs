//! The HTTP server. Each request has a thread, so a client that stalls holds up only itself.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use pcn_core::{policy::config::Dashboard, report::Detail};
use serde::Serialize;
use serde_json::json;
use tiny_http::{Method, Request};

use super::{
    Snapshot, board, feed,
    http::{self, Stream},
    page,
};
use crate::app::{
    clock,
    error::{Error, Result},
};

/// Requests being answered at once, and how many of them may be event streams.
const MOST_REQUESTS: usize = 256;
const MOST_STREAMS: usize = 32;
/// No endpoint takes a body, and a browser's headers are a fraction of this.
const MOST_BYTES: usize = 64 * 1024;
/// How long a restart waits for its old port, which is only free a few milliseconds after the stop.
const REBIND: Duration = Duration::from_millis(500);

/// How a server is reached.
pub struct Access {
    pub config: Dashboard,
    bound: SocketAddr,
    token: String,
    /// Each event stream holds a clone, so its reference count tells how many streams are open.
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

    /// Whether the request has the token. The comparison takes constant time, so timing gives nothing away.
    fn admits(&self, request: &Request) -> bool {
        let bearer = http::header(request, "Authorization").and_then(|value| value.strip_prefix("Bearer "));
        let given = bearer.map_or_else(|| http::parameter(request, "token"), str::to_owned);
        let differences = given.bytes().zip(self.token.bytes()).fold(0, |bits, (a, b)| bits | (a ^ b));
        given.len() == self.token.len() && differences == 0
    }

    /// Guards against DNS rebinding: a foreign site can point its own name at this machine, so only an IP address,
    /// `localhost` and the configured host are accepted. Any port will do, for the sake of SSH tunnels.
    fn is_addressed_by(&self, request: &Request) -> bool {
        let Some(host) = http::header(request, "Host") else { return false };
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        let known = ["localhost", self.config.bind_host.trim()].iter().any(|known| name.eq_ignore_ascii_case(known));
        (known || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok())
            && http::header(request, "Origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
    }
}

/// A running server, which stops when it is dropped.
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
        // On a new address the token changes: an open tab may have sent the old one to whoever took the old port.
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
        self.access.is_stopped.store(true, Ordering::SeqCst);
        board::wake();
    }
}

fn dispatch(http: &tiny_http::Server, access: &Arc<Access>) {
    for request in http.incoming_requests() {
        // Each thread holds a clone, so the reference count is the number of open requests.
        // A failed write only means that the client has gone.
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
    let wanted = http::parameter(&request, "session");
    match (request.method(), http::path(&request)) {
        (Method::Get, "/health") => http::json(request, &json!({ "status": "ok", "port": access.bound.port() })),
        (Method::Get, "/" | "/report.html") => {
            let shared = board::find(&wanted).filter(|_| admitted);
            let snapshot = shared.map(|shared| Snapshot::of(&shared.lock(), Detail::Shareable, clock::now()));
            let page = page::live(snapshot.as_ref());
            http::html(request, &page.policy, &page.html)
        }
        (Method::Get, "/events" | "/removed" | "/original") | (Method::Post, "/stop") if !admitted => {
            http::refuse(request, "401 Unauthorized", "This needs the token in the link that /context-map prints.")
        }
        (Method::Get, "/events") => stream(request, access, &wanted),
        (Method::Get, "/removed") => {
            let found = feed::search(&wanted, http::parameter(&request, "search"));
            json_or_refusal(request, found)
        }
        (Method::Get, "/original") => {
            let found = feed::open(&wanted, &http::parameter(&request, "ref"));
            json_or_refusal(request, found)
        }
        (Method::Post, "/stop") => {
            (access.stop)();
            http::json(request, &json!({ "status": "stopped" }))
        }
        (_, "/" | "/report.html" | "/health" | "/events" | "/removed" | "/original" | "/stop") => {
            http::refuse(request, "405 Method Not Allowed", "/stop takes POST, and the rest GET.")
        }
        _ => http::refuse(request, "404 Not Found", "There is no such page."),
    }
}

fn json_or_refusal(request: Request, found: pcn_core::error::Result<impl Serialize>) -> io::Result<()> {
    match found {
        Ok(data) => http::json(request, &data),
        Err(refusal) => http::refuse(request, "404 Not Found", &refusal.0),
    }
}

fn stream(request: Request, access: &Access, wanted: &str) -> io::Result<()> {
    let counted = Arc::clone(&access.streams);
    if Arc::strong_count(&counted) > MOST_STREAMS + 1 {
        return http::refuse(request, "503 Service Unavailable", "Too many tabs are open.");
    }
    feed::follow(Stream::open(request)?, wanted, || access.is_stopped.load(Ordering::SeqCst))
}
