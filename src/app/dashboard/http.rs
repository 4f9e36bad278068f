//! Reading requests and writing responses.
//!
//! Responses are written by hand, because tiny_http buffers a stream and will not send `Connection: close`.
//! Without that header a browser would keep a connection to a server that has stopped, and hang on it.

use std::io::{self, Write};

use serde::Serialize;
use tiny_http::Request;

const ALWAYS: &str = "Connection: close\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\
    Referrer-Policy: no-referrer\r\nCross-Origin-Resource-Policy: same-origin\r\n";
/// The content security policy of every response but the page.
const NOTHING_ALLOWED: &str = "default-src 'none'";

pub fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

pub fn path(request: &Request) -> &str {
    request.url().split('?').next().unwrap_or_default()
}

/// Empty if the query has no such parameter.
pub fn parameter(request: &Request, name: &str) -> String {
    let query = request.url().split_once('?').unwrap_or_default().1;
    form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).unwrap_or_default().1.into_owned()
}

fn head(status: &str, media: &str, policy: &str, framing: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {media}; charset=utf-8\r\n\
         Content-Security-Policy: {policy}; frame-ancestors 'none'\r\n{ALWAYS}{framing}\r\n\r\n"
    )
}

fn send(request: Request, status: &str, media: &str, policy: &str, body: &str) -> io::Result<()> {
    let mut out = request.into_writer();
    out.write_all((head(status, media, policy, &format!("Content-Length: {}", body.len())) + body).as_bytes())?;
    out.flush()
}

pub fn html(request: Request, policy: &str, body: &str) -> io::Result<()> {
    send(request, "200 OK", "text/html", policy, body)
}

pub fn json(request: Request, data: &impl Serialize) -> io::Result<()> {
    send(request, "200 OK", "application/json", NOTHING_ALLOWED, &serde_json::to_string(data)?)
}

pub fn refuse(request: Request, status: &str, why: &str) -> io::Result<()> {
    send(request, status, "text/plain", NOTHING_ALLOWED, why)
}

/// Server-sent events.
pub struct Stream(Box<dyn Write + Send>);

impl Stream {
    pub fn open(request: Request) -> io::Result<Self> {
        let mut out = request.into_writer();
        out.write_all(head("200 OK", "text/event-stream", NOTHING_ALLOWED, "Transfer-Encoding: chunked").as_bytes())?;
        Ok(Self(out))
    }

    pub fn send(&mut self, event: &str, data: &impl Serialize) -> io::Result<()> {
        self.chunk(&format!("event: {event}\ndata: {}\n\n", serde_json::to_string(data)?))
    }

    /// A write is the only way to learn that a client has gone.
    pub fn beat(&mut self) -> io::Result<()> {
        self.chunk(":\n\n")
    }

    pub fn end(mut self) -> io::Result<()> {
        self.chunk("")
    }

    fn chunk(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(format!("{:x}\r\n{text}\r\n", text.len()).as_bytes())?;
        self.0.flush()
    }
}
