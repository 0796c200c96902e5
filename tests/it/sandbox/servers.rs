//! Servers on loopback, outside every sandbox.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// A loopback address that programs do ask a proxy for.
pub const ELSEWHERE: &str = "127.0.0.2";

pub struct Server {
    pub address: SocketAddr,
    /// Each with its head and its body.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Serves the files of `root`, and `hello` for any other path. As a proxy, it takes a tunnel to
    /// lead to itself.
    pub fn start(host: &str, root: PathBuf) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let server = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten().map(BufReader::new) {
                while let Some(request) = read_request(&mut client) {
                    requests.lock().unwrap().push(request.clone());
                    if request.starts_with("CONNECT") {
                        let _ = client.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n");
                        continue;
                    }
                    let file = root.join(request.split(' ').nth(1).unwrap().trim_matches('/'));
                    let body = std::fs::read(file).unwrap_or(b"hello\n".into());
                    let head = format!(
                        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: \
                         {}\r\nConnection: close\r\n\r\n",
                        body.len()
                    );
                    let _ = client.get_mut().write_all(&[head.as_bytes(), &body].concat());
                    break;
                }
            }
        });
        server
    }

    pub fn hello(host: &str) -> Self {
        Self::start(host, "/nonexistent".into())
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(client: &mut BufReader<impl Read>) -> Option<String> {
    let mut request = String::new();
    let mut read_to = |request: &mut String, end| {
        while !request.ends_with(end) {
            client.read_line(request).ok().filter(|len| *len > 0)?;
        }
        Some(())
    };
    read_to(&mut request, "\r\n\r\n")?;
    if request.contains("chunked") {
        read_to(&mut request, "\r\n0\r\n\r\n")?;
    }
    let len = request.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    client.take(len.unwrap_or(0)).read_to_string(&mut request).ok()?;
    Some(request)
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
