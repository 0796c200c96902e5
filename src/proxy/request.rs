//! Parsing what a command sends to the proxy. No I/O.

use std::net::IpAddr;

use httparse::Status;

use super::destination::{Destination, Host};

pub const SOCKS_VERSION: u8 = 5;
const MOST_HEADERS: usize = 128;

/// They are meant for the proxy, or are written anew.
const NOT_PASSED_ON: [&str; 6] =
    ["connection", "host", "keep-alive", "proxy-authorization", "proxy-connection", "upgrade"];

/// A value and the number of bytes that it took, or `None` if more must come first.
pub type Parsed<T> = Result<Option<(T, usize)>, &'static str>;

#[derive(Debug, PartialEq, Eq)]
pub struct Request {
    pub destination: Destination,
    /// `None` for a tunnel.
    pub plain: Option<Plain>,
}

/// A request of plain HTTP.
#[derive(Debug, PartialEq, Eq)]
pub struct Plain {
    method: String,
    path: String,
    headers: Vec<u8>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    Bytes(u64),
    Chunks,
}

impl Plain {
    /// The head to send on. It names the host that was checked, whatever the command had put in
    /// `Host`. `for_proxy` is the further headers, if it goes to another proxy.
    pub fn head(&self, destination: &Destination, for_proxy: Option<&str>) -> Vec<u8> {
        let Self { method, path, .. } = self;
        let host = if destination.port == 80 {
            destination.host.to_string()
        } else {
            destination.to_string()
        };
        let origin = if for_proxy.is_some() { format!("http://{host}") } else { String::new() };
        let further = for_proxy.unwrap_or("");
        let start = format!(
            "{method} {origin}{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n{further}"
        );
        [start.as_bytes(), &self.headers, b"\r\n"].concat()
    }
}

pub fn http(bytes: &[u8]) -> Parsed<Request> {
    const BAD_HOST: &str = "the request has no valid host and port";
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let Status::Complete(len) =
        head.parse(bytes).map_err(|_| "the request is not HTTP/1, or has too many headers")?
    else {
        return Ok(None);
    };
    let (method, target) = (head.method.unwrap_or(""), head.path.unwrap_or(""));
    if method == "CONNECT" {
        return Ok(Some((
            Request { destination: Destination::parse(target, 443).ok_or(BAD_HOST)?, plain: None },
            len,
        )));
    }
    let url = target
        .strip_prefix("http://")
        .ok_or("the proxy takes an http:// URL, or CONNECT for anything else")?;
    let (host, path) = url.split_at(url.find(['/', '?']).unwrap_or(url.len()));
    let mut plain = Plain {
        method: method.to_owned(),
        path: if path.starts_with('/') { path.to_owned() } else { format!("/{path}") },
        headers: Vec::new(),
        body: body_of(head.headers)?,
    };
    for header in head.headers.iter() {
        if !NOT_PASSED_ON.iter().any(|name| header.name.eq_ignore_ascii_case(name)) {
            plain.headers.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
    }
    Ok(Some((
        Request { destination: Destination::parse(host, 80).ok_or(BAD_HOST)?, plain: Some(plain) },
        len,
    )))
}

/// If the length could be read in two ways, a second request could hide in the body.
fn body_of(headers: &[httparse::Header]) -> Result<Body, &'static str> {
    const UNCLEAR: &str = "the length of the request's body is not clear";
    let values = |name: &str| {
        Vec::from_iter(
            headers
                .iter()
                .filter(|header| header.name.eq_ignore_ascii_case(name))
                .map(|header| header.value),
        )
    };
    match (&values("content-length")[..], &values("transfer-encoding")[..]) {
        ([], []) => Ok(Body::Bytes(0)),
        ([], [coding]) if coding.eq_ignore_ascii_case(b"chunked") => Ok(Body::Chunks),
        ([digits], []) if digits.iter().all(u8::is_ascii_digit) => {
            String::from_utf8_lossy(digits).parse().map(Body::Bytes).map_err(|_| UNCLEAR)
        }
        _ => Err(UNCLEAR),
    }
}

pub fn chunk_size(bytes: &[u8]) -> Parsed<u64> {
    match httparse::parse_chunk_size(bytes) {
        Ok(Status::Complete((len, size))) => Ok(Some((size, len))),
        Ok(Status::Partial) => Ok(None),
        Err(_) => Err("a chunk has no valid size"),
    }
}

/// The status of another proxy's answer to CONNECT.
pub fn response_status(bytes: &[u8]) -> Parsed<u16> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut head = httparse::Response::new(&mut headers);
    match head.parse(bytes).map_err(|_| "the answer is not HTTP/1")? {
        Status::Complete(len) => Ok(Some((head.code.unwrap_or(0), len))),
        Status::Partial => Ok(None),
    }
}

/// The ways of logging in that the client offers.
pub fn socks_greeting(bytes: &[u8]) -> Parsed<Vec<u8>> {
    let [_, count, rest @ ..] = bytes else { return Ok(None) };
    Ok(rest.get(..usize::from(*count)).map(|ways| (ways.to_vec(), 2 + ways.len())))
}

/// A request with its command, or an answer with its status. The two have the same form.
pub fn socks_message(bytes: &[u8]) -> Parsed<(u8, Destination)> {
    let [version, code, _, kind, first, ..] = *bytes else { return Ok(None) };
    let place = match (version, kind) {
        (SOCKS_VERSION, 1) => 4..8,
        (SOCKS_VERSION, 3) => 5..5 + usize::from(first),
        (SOCKS_VERSION, 4) => 4..20,
        _ => return Err("the message is not SOCKS5"),
    };
    let len = place.end + 2;
    let Some(&[high, low]) = bytes.get(place.end..len) else { return Ok(None) };
    let host = &bytes[place];
    let host = if kind == 3 {
        str::from_utf8(host).ok().and_then(Host::parse)
    } else {
        let address = <[u8; 4]>::try_from(host)
            .map(IpAddr::from)
            .or(<[u8; 16]>::try_from(host).map(IpAddr::from));
        address.ok().map(|address| Host::Address(address.to_canonical()))
    };
    let host = host.ok_or("the message has no valid host")?;
    Ok(Some(((code, Destination { host, port: u16::from_be_bytes([high, low]) }), len)))
}
