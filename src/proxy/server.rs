//! Serving one connection: reading its request, judging it, and connecting it.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::address::is_public;
use super::client::{Reader, malformed};
use super::destination::{Destination, Host};
use super::list::{HostRule, LOOPBACK};
use super::relay::Traffic;
use super::request::{self, Request, SOCKS_VERSION};
use super::upstream::Upstream;
use crate::output::notes::Refused;
use crate::sys;

const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const IDLE_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// Behind the user's own proxy, this machine may have no DNS that answers.
const LOOKUP_TIMEOUT_BEHIND_PROXY: Duration = Duration::from_secs(2);

/// A host's next address is tried this long after the one before, which may be unreachable.
const NEXT_ADDRESS_AFTER: Duration = Duration::from_millis(250);
const MOST_ADDRESSES: usize = 6;

/// Each lookup takes a thread, which can outlast its connection.
static LOOKUPS: Semaphore = Semaphore::const_new(16);

pub struct Proxy {
    list: Mutex<Vec<HostRule>>,
    upstream: Upstream,
    report: Box<dyn Fn(&Refused) + Send + Sync>,
}

enum Denial {
    Refused(Refused),
    Failed(io::Error),
}

impl From<io::Error> for Denial {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

impl Proxy {
    /// `report` hears of each refusal before the command does.
    pub fn new(upstream: Upstream, report: impl Fn(&Refused) + Send + Sync + 'static) -> Self {
        Self { list: Mutex::default(), upstream, report: Box::new(report) }
    }

    pub fn list(&self) -> MutexGuard<'_, Vec<HostRule>> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_listed(&self, destination: &Destination) -> bool {
        self.list().iter().any(|rule| rule.covers(destination))
    }

    pub async fn serve(self: Arc<Self>, client: TcpStream) -> io::Result<()> {
        let mut client = Reader::new(client);
        let mut is_socks = false;
        let request = match timeout(HEAD_TIMEOUT, read_request(&mut client, &mut is_socks)).await? {
            Ok(request) => request,
            Err(error) => {
                return deny(client, is_socks, "400 Bad Request", &sys::reason(&error)).await;
            }
        };
        let to = &request.destination;
        let opened = timeout(CONNECT_TIMEOUT, self.open(&request)).await;
        match opened.unwrap_or_else(|late| Err(Denial::Failed(late.into()))) {
            Ok(server) => carry(client, server, &request, is_socks).await,
            Err(Denial::Refused(what)) => {
                (self.report)(&what);
                deny(
                    client,
                    is_socks,
                    FORBIDDEN,
                    &format!("the sandbox refused to connect to {to}"),
                )
                .await
            }
            Err(Denial::Failed(error)) => {
                deny(
                    client,
                    is_socks,
                    "502 Bad Gateway",
                    &format!("cannot reach {to}: {}", sys::reason(&error)),
                )
                .await
            }
        }
    }

    /// Connects, and sends the head of a plain request.
    async fn open(&self, request: &Request) -> Result<Reader<TcpStream>, Denial> {
        let to = &request.destination;
        // This comes first, since even a lookup would carry a name out.
        if !self.is_listed(to) {
            return Err(Denial::Refused(Refused::Hosts(vec![to.to_string()])));
        }
        let mut for_proxy = None;
        let mut server = if let Some(proxy) = self.upstream.server_for(request) {
            if let Ok(Ok(addresses)) = timeout(LOOKUP_TIMEOUT_BEHIND_PROXY, resolve(&to.host)).await
            {
                self.permitted(to, addresses)?;
            }
            let mut server =
                Reader::new(connect(resolve(&proxy.place.host).await?, proxy.place.port).await?);
            if request.plain.is_some() && !proxy.is_socks {
                for_proxy = Some(proxy.login_header());
            } else {
                proxy.open_tunnel(&mut server, to).await?;
            }
            server
        } else {
            // The addresses that were checked are the ones that are used.
            let addresses = self.permitted(to, resolve(&to.host).await?)?;
            Reader::new(connect(addresses, to.port).await?)
        };
        if let Some(plain) = &request.plain {
            server.stream.write_all(&plain.head(to, for_proxy.as_deref())).await?;
        }
        Ok(server)
    }

    fn permitted(&self, to: &Destination, addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, Denial> {
        let at = |address: IpAddr| Destination {
            host: Host::Address(address.to_canonical()),
            port: to.port,
        };
        let (permitted, local): (Vec<_>, Vec<_>) = addresses
            .into_iter()
            .partition(|address| is_public(*address) || self.is_listed(&at(*address)));
        match local.first() {
            Some(address) if permitted.is_empty() => Err(Denial::Refused(Refused::LocalAddress {
                host: to.to_string(),
                address: at(*address).to_string(),
            })),
            _ => Ok(permitted),
        }
    }
}

async fn read_request(client: &mut Reader<TcpStream>, is_socks: &mut bool) -> io::Result<Request> {
    *is_socks =
        client.take(|bytes| Ok(bytes.first().map(|first| (*first == SOCKS_VERSION, 0)))).await?;
    if !*is_socks {
        return client.take(request::http).await;
    }
    let needs_no_login = client.take(request::socks_greeting).await?.contains(&0);
    client.stream.write_all(&[SOCKS_VERSION, if needs_no_login { 0 } else { 0xff }]).await?;
    match client.take(request::socks_message).await? {
        (1, destination) if needs_no_login => Ok(Request { destination, plain: None }),
        _ => Err(malformed("only CONNECT is served")),
    }
}

const FORBIDDEN: &str = "403 Forbidden";

fn socks_answer(status: u8) -> Vec<u8> {
    vec![SOCKS_VERSION, status, 0, 1, 0, 0, 0, 0, 0, 0]
}

async fn deny(
    mut client: Reader<TcpStream>,
    is_socks: bool,
    status: &str,
    reason: &str,
) -> io::Result<()> {
    let body = format!("tailcap: {reason}\n");
    let answer = if is_socks {
        socks_answer(if status == FORBIDDEN { 2 } else { 1 })
    } else {
        let len = body.len();
        format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: \
                 {len}\r\nConnection: close\r\n\r\n{body}"
        )
        .into()
    };
    client.stream.write_all(&answer).await?;
    client.stream.shutdown().await?;
    // To close with bytes unread would reset the connection, and lose the answer.
    timeout(Duration::from_secs(1), tokio::io::copy(&mut client.stream, &mut tokio::io::sink()))
        .await?
        .map(drop)
}

async fn resolve(host: &Host) -> io::Result<Vec<IpAddr>> {
    let name = match host {
        Host::Address(address) => return Ok(vec![*address]),
        Host::Name(name) if name.rsplit('.').next() == Some("localhost") => {
            return Ok(LOOPBACK.into());
        }
        Host::Name(name) => name.clone(),
    };
    let place = LOOKUPS.acquire().await;
    let (answer, answered) = oneshot::channel();
    // The runtime's own threads would panic at the sandbox's limit on tasks.
    std::thread::Builder::new()
        .spawn(move || drop((answer.send((name, 0).to_socket_addrs()), place)))?;
    Ok(answered.await.map_err(io::Error::other)??.map(|found| found.ip()).collect())
}

async fn connect(mut addresses: Vec<IpAddr>, port: u16) -> io::Result<TcpStream> {
    // Where one family of addresses does not work, the other gets its turn second.
    if let Some(other) =
        addresses.iter().position(|address| address.is_ipv4() != addresses[0].is_ipv4())
    {
        addresses.swap(1, other);
    }
    let mut untried = addresses.into_iter().take(MOST_ADDRESSES);
    let mut attempts = JoinSet::new();
    let mut failure = ErrorKind::NotFound.into();
    loop {
        attempts.extend(untried.next().map(|address| TcpStream::connect((address, port))));
        tokio::select! {
            ended = attempts.join_next() => match ended.transpose()? {
                Some(Ok(stream)) => return stream.set_nodelay(true).map(|()| stream),
                Some(Err(error)) => failure = error,
                None => return Err(failure),
            },
            () = sleep(NEXT_ADDRESS_AFTER) => {}
        }
    }
}

async fn carry(
    mut client: Reader<TcpStream>,
    mut server: Reader<TcpStream>,
    request: &Request,
    is_socks: bool,
) -> io::Result<()> {
    let traffic = Traffic::default();
    let carrying = async {
        let Some(plain) = &request.plain else {
            let opened = if is_socks {
                socks_answer(0)
            } else {
                b"HTTP/1.1 200 Connection established\r\n\r\n".into()
            };
            client.stream.write_all(&[&opened[..], &server.ahead].concat()).await?;
            server.stream.write_all(&client.ahead).await?;
            return traffic.carry_both_ways(client.stream, server.stream).await;
        };
        let ((from_client, to_client), (from_server, mut to_server)) =
            (client.stream.split(), server.stream.split());
        let mut from_client = Reader { stream: from_client, ahead: client.ahead };
        let sending = async {
            // A server may answer, and stop reading, before it has the whole body.
            let _ = from_client.pass_body(plain.body, &mut to_server).await;
            tokio::io::copy(&mut from_client.stream, &mut tokio::io::sink()).await?;
            to_server.shutdown().await?;
            std::future::pending().await
        };
        tokio::select! {
            failed = sending => failed,
            answered = traffic.carry(from_server, to_client) => answered,
        }
    };
    tokio::select! {
        carried = carrying => carried,
        () = traffic.stopped_for(IDLE_TIMEOUT) => Ok(()),
    }
}
