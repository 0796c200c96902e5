//! The user's own proxy, as the usual variables name it.

use std::collections::BTreeMap;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::client::Reader;
use super::destination::{Destination, Host};
use super::request::{self, Request, SOCKS_VERSION};
use crate::failure::Reason;

#[derive(Debug, thiserror::Error)]
#[error("the proxy in {0} is not an http:// or socks5:// URL that tailcap can use")]
pub struct BadProxy(String);

impl Reason for BadProxy {}

#[derive(Debug, Default)]
pub struct Upstream {
    for_plain: Option<Server>,
    for_tunnels: Option<Server>,
    /// The entries of `no_proxy`.
    direct: Vec<(Host, Option<u16>)>,
}

#[derive(Debug)]
pub struct Server {
    pub place: Destination,
    pub is_socks: bool,
    /// A name and a password.
    login: Option<[Vec<u8>; 2]>,
}

impl Upstream {
    /// Each also counts in upper case.
    pub const VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];

    pub fn of(variables: &BTreeMap<String, String>) -> Result<Self, BadProxy> {
        let get = |name: &str| {
            [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
                variables.get_key_value(&name).filter(|(_, value)| !value.is_empty())
            })
        };
        let server = |name| {
            get(name)
                .or(get("all_proxy"))
                .map(|(name, url)| Server::parse(url).ok_or_else(|| BadProxy(name.clone())))
                .transpose()
        };
        let entries = Vec::from_iter(
            get("no_proxy").into_iter().flat_map(|(_, list)| list.split([',', ' '])),
        );
        if entries.contains(&"*") {
            return Ok(Self::default());
        }
        let direct = entries
            .iter()
            .filter_map(|entry| Host::parse_with_port(entry.trim_start_matches(['*', '.'])));
        Ok(Self {
            for_plain: server("http_proxy")?,
            for_tunnels: server("https_proxy")?,
            direct: direct.collect(),
        })
    }

    pub(super) fn server_for(&self, Request { destination, plain }: &Request) -> Option<&Server> {
        let is_direct = self.direct.iter().any(|(host, port)| {
            (destination.host == *host || destination.host.is_below(host))
                && port.is_none_or(|port| port == destination.port)
        });
        if plain.is_some() { &self.for_plain } else { &self.for_tunnels }
            .as_ref()
            .filter(|_| !is_direct)
    }
}

impl Server {
    fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or(("http", url.trim()));
        let is_socks = match scheme.to_ascii_lowercase().as_str() {
            "http" => false,
            "socks" | "socks5" | "socks5h" => true,
            _ => return None,
        };
        let (login, place) =
            rest.rsplit_once('@').map_or((None, rest), |(login, place)| (Some(login), place));
        let login =
            login.map(|login| <[&str; 2]>::from(login.split_once(':').unwrap_or((login, ""))));
        let login = login.map(|parts| parts.map(|part| percent_decode_str(part).collect()));
        Some(Self {
            place: Destination::parse(
                place.trim_end_matches('/'),
                if is_socks { 1080 } else { 80 },
            )?,
            is_socks,
            login,
        })
    }

    /// The header that logs in, with its line end, or nothing.
    pub fn login_header(&self) -> String {
        let encoded = self.login.as_ref().map(|login| BASE64_STANDARD.encode(login.join(&b':')));
        encoded
            .map(|encoded| format!("Proxy-Authorization: Basic {encoded}\r\n"))
            .unwrap_or_default()
    }

    pub async fn open_tunnel(
        &self,
        server: &mut Reader<TcpStream>,
        to: &Destination,
    ) -> io::Result<()> {
        let refusal = if self.is_socks {
            self.greet_by_socks(server).await?;
            let host = match &to.host {
                Host::Name(name) => [&[3][..], &with_length(name.as_bytes())].concat(),
                Host::Address(std::net::IpAddr::V4(address)) => {
                    [&[1][..], &address.octets()].concat()
                }
                Host::Address(std::net::IpAddr::V6(address)) => {
                    [&[4][..], &address.octets()].concat()
                }
            };
            server
                .stream
                .write_all(&[&[SOCKS_VERSION, 1, 0][..], &host, &to.port.to_be_bytes()].concat())
                .await?;
            Some(server.take(request::socks_message).await?.0.into()).filter(|status| *status != 0)
        } else {
            let head =
                format!("CONNECT {to} HTTP/1.1\r\nHost: {to}\r\n{}\r\n", self.login_header());
            server.stream.write_all(head.as_bytes()).await?;
            Some(server.take(request::response_status).await?).filter(|status| status / 100 != 2)
        };
        refusal.map_or(Ok(()), |status: u16| {
            Err(io::Error::other(format!("the user's own proxy answered with status {status}")))
        })
    }

    async fn greet_by_socks(&self, server: &mut Reader<TcpStream>) -> io::Result<()> {
        let ways: &[u8] = if self.login.is_some() { &[2, 0, 2] } else { &[1, 0] };
        server.stream.write_all(&[&[SOCKS_VERSION], ways].concat()).await?;
        let mut answer = server.take_bytes::<2>().await?[1];
        if let (2, Some([name, password])) = (answer, &self.login) {
            server
                .stream
                .write_all(&[vec![1], with_length(name), with_length(password)].concat())
                .await?;
            answer = server.take_bytes::<2>().await?[1];
        }
        if answer == 0 {
            Ok(())
        } else {
            Err(io::Error::other("the user's own proxy refused the login"))
        }
    }
}

fn with_length(text: &[u8]) -> Vec<u8> {
    let text = &text[..text.len().min(255)];
    [&[text.len() as u8], text].concat()
}
