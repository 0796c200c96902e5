//! The ways through the wall of a sandbox's network: its proxy, and single ports in and out.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::net::IpAddr;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;

use super::plan::{PROXY_PORT, Plan};
use crate::failure::Failure;
use crate::protocol::wire::encode;
use crate::proxy::relay::{LOOPBACK, MOST_CONNECTIONS, Traffic, accept_for_ever};
use crate::proxy::{Proxy, Upstream};
use crate::sys::confine;

const BACKLOG: u32 = 1024;

/// The connection to the holder, which makes sockets in the sandbox's network.
struct Inside(Mutex<UnixStream>);

impl Inside {
    fn socket(&self, address: IpAddr) -> io::Result<TcpSocket> {
        let mut holder = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        holder.write_all(&[address.is_ipv6().into()])?;
        confine::take_socket(&holder).map(TcpSocket::from_std_stream)
    }

    fn listen(&self, address: IpAddr, port: u16) -> io::Result<TcpListener> {
        let socket = self.socket(address)?;
        socket.set_reuseaddr(true)?;
        socket.bind((address, port).into())?;
        socket.listen(BACKLOG)
    }
}

pub struct Network {
    inside: Arc<Inside>,
    proxy: Arc<Proxy>,
    local_ports: BTreeSet<u16>,
    places_for_ports: Arc<Semaphore>,
}

impl Network {
    /// Refusals are sent to `daemon`. If it does not keep up, some are dropped.
    pub async fn open(
        plan: &Plan,
        holder: UnixStream,
        daemon: UnixStream,
    ) -> Result<Self, Failure> {
        holder
            .set_read_timeout(Some(super::control::TIMEOUT))
            .and_then(|()| daemon.set_nonblocking(true))
            .map_err(Failure::cannot("set up the proxy"))?;
        let report =
            move |refusal: &_| drop(encode(refusal).and_then(|line| (&daemon).write(&line)));
        let mut network = Self {
            inside: Arc::new(Inside(holder.into())),
            proxy: Arc::new(Proxy::new(Upstream::of(&plan.variables)?, report)),
            local_ports: BTreeSet::new(),
            places_for_ports: Arc::new(Semaphore::new(MOST_CONNECTIONS)),
        };
        let listener = network
            .inside
            .listen(LOOPBACK[0], PROXY_PORT)
            .map_err(Failure::cannot("start the proxy"))?;
        let proxy = Arc::clone(&network.proxy);
        tokio::spawn(accept_for_ever(
            listener,
            Arc::new(Semaphore::new(MOST_CONNECTIONS)),
            move |client| Arc::clone(&proxy).serve(client),
        ));
        for port in plan.request.publish.iter().copied() {
            let listener = TcpListener::bind((LOOPBACK[0], port))
                .await
                .map_err(Failure::cannot(format_args!("publish port {port}")))?;
            network.carry(listener, port, Some(Arc::clone(&network.inside)));
        }
        network.follow(plan)?;
        Ok(network)
    }

    /// Opens what has been added to the plan.
    pub fn follow(&mut self, Plan { request, .. }: &Plan) -> Result<(), Failure> {
        for port in request.local_ports() {
            if !self.local_ports.contains(&port) {
                let listener = self
                    .inside
                    .listen(LOOPBACK[0], port)
                    .map_err(Failure::cannot(format_args!("listen at port {port} inside")))?;
                // There may be no IPv6.
                for listener in self.inside.listen(LOOPBACK[1], port).into_iter().chain([listener])
                {
                    self.carry(listener, port, None);
                }
                self.local_ports.insert(port);
            }
        }
        self.proxy.list().clone_from(&request.allow_host);
        Ok(())
    }

    /// Joins each client of `listener` to the same port on the loopback `inside`, or else outside.
    fn carry(&self, listener: TcpListener, port: u16, inside: Option<Arc<Inside>>) {
        tokio::spawn(accept_for_ever(
            listener,
            Arc::clone(&self.places_for_ports),
            move |client| {
                let inside = inside.clone();
                async move {
                    Traffic::default()
                        .carry_both_ways(client, connect(port, inside.as_deref()).await?)
                        .await
                }
            },
        ));
    }
}

/// A server that listens on `localhost` may have either address.
async fn connect(port: u16, inside: Option<&Inside>) -> io::Result<TcpStream> {
    for address in LOOPBACK {
        let connected = match inside {
            Some(inside) => inside.socket(address)?.connect((address, port).into()).await,
            None => TcpStream::connect((address, port)).await,
        };
        if let Ok(stream) = connected {
            return stream.set_nodelay(true).map(|()| stream);
        }
    }
    Err(ErrorKind::ConnectionRefused.into())
}
