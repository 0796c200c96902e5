//! How a connection talks to a session's task.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use nix::poll::{PollFd, PollFlags};
use tokio::sync::{broadcast, mpsc, oneshot};

use super::log::Log;
use super::port::PortWatch;
use super::search::{self, Search};
use super::summary::Summary;
use crate::daemon::SessionError;
use crate::failure::Failure;
use crate::options::{
    ExecRequest, LogRequest, OsText, ResizeRequest, SendRequest, Settings, SignalRequest, Waiting,
};
use crate::output::Reply;
use crate::output::notes::SessionNote;
use crate::protocol::{Caller, Sent};
use crate::sys;
use crate::term::Size;

/// A reply on its way. The session counts its output as read only once `delivered` is sent.
pub struct Answer {
    pub message: Sent,
    pub delivered: oneshot::Sender<()>,
}

impl Answer {
    /// An answer whose delivery changes nothing.
    pub fn unconfirmed(message: Sent) -> Self {
        Self { message, delivered: oneshot::channel().0 }
    }
}

pub type Responder = oneshot::Sender<Result<Answer, Failure>>;

/// The sequence that repaints the current screen, and a receiver for the output that follows.
pub type View = (String, broadcast::Receiver<Bytes>);

/// What a client can ask of a session that exists.
pub enum Action {
    Exec(ExecRequest),
    Send(SendRequest),
    Wait(Waiting),
    /// Like `Wait`, as one of several. Unless there is news, the output stays unread.
    WaitForNews(Waiting),
    Restart(Waiting),
    Screen,
    Signal(SignalRequest),
    Resize(ResizeRequest),
    Stop,
}

/// What a call waits for, other than the command's end or a prompt. Either is enough.
#[derive(Default)]
pub struct Goals {
    pub search: Option<Search>,
    pub port: Option<PortWatch>,
    /// The silence that must follow one of those, or else any output.
    pub settle: Option<Duration>,
}

impl Goals {
    pub async fn prepare(waiting: Option<&Waiting>) -> Result<Self, Failure> {
        let Some(Waiting { until, port, settle, .. }) = waiting else { return Ok(Self::default()) };
        let port = port.map(PortWatch::new).transpose()?;
        let search = match until {
            Some(pattern) => Some(Search::start(pattern).await?),
            None => None,
        };
        Ok(Self { search, port, settle: settle.map(|settle| settle.0) })
    }

    pub fn is_empty(&self) -> bool {
        self.search.is_none() && self.port.is_none() && self.settle.is_none()
    }
}

/// A call on its way to a session.
pub struct Call {
    pub action: Action,
    pub goals: Goals,
    pub settings: Settings,
    /// It has the variables whose values the caller wants masked.
    pub caller: Caller,
    /// Notes for the reply.
    pub notes: Vec<SessionNote>,
    /// The client's socket, if the call is to be dropped when that client has left.
    pub client: Option<OwnedFd>,
}

impl Call {
    /// Connections run side by side, so a killed client's call can arrive after the calls that
    /// followed it. Acting on it then would run a command that they had found not to have run.
    pub fn is_abandoned(&self) -> bool {
        self.client.as_ref().is_some_and(|client| {
            let mut fds = [PollFd::new(client.as_fd(), PollFlags::empty())];
            sys::wait(&mut fds, Some(Instant::now()));
            sys::is_ready(&fds[0])
        })
    }
}

/// Says what a call that only looks at a session wants masked.
pub type Asker = Arc<(Settings, Caller)>;

/// What a connection sends to a session's task.
pub enum Message {
    Call(Box<Call>, Responder),
    Summarize(Asker, oneshot::Sender<Summary>),
    OpenLog(Asker, oneshot::Sender<Result<Log, Failure>>),
    Watch(oneshot::Sender<View>),
    Type(OsText),
    /// `None` goes back to the session's own size.
    FitToViewer(Option<Size>),
    Abandon,
}

#[derive(Clone)]
pub struct Handle(pub(super) mpsc::Sender<Message>);

impl Handle {
    pub async fn post(&self, message: Message) {
        // A session that has ended drops the message, and whoever waits for an answer sees that.
        let _ = self.0.send(message).await;
    }

    pub async fn ask<T>(&self, message: impl FnOnce(oneshot::Sender<T>) -> Message) -> Option<T> {
        let (responder, answer) = oneshot::channel();
        self.post(message(responder)).await;
        answer.await.ok()
    }

    pub async fn call(&self, call: Call) -> Result<Answer, Failure> {
        self.ask(|responder| Message::Call(Box::new(call), responder)).await.ok_or_else(stopped)?
    }

    pub async fn log(
        &self,
        request: &LogRequest,
        settings: &Settings,
        caller: Caller,
    ) -> Result<Reply, Failure> {
        let asker = Arc::new((settings.clone(), caller));
        let log = self
            .ask(|responder| Message::OpenLog(asker, responder))
            .await
            .ok_or_else(stopped)??;
        match request.grep {
            Some(_) => search::on_full_stack(|| log.reply(request, settings))?,
            None => log.reply(request, settings),
        }
    }

    pub async fn watch(&self) -> Option<View> {
        self.ask(Message::Watch).await
    }

    pub async fn type_in(&self, keys: OsText) {
        self.post(Message::Type(keys)).await;
    }

    pub async fn fit_to_viewer(&self, size: Option<Size>) {
        self.post(Message::FitToViewer(size)).await;
    }

    /// Stops the session when there is no client to reply to.
    pub async fn abandon(&self) {
        self.post(Message::Abandon).await;
    }

    pub async fn ended(&self) {
        self.0.closed().await;
    }
}

pub fn stopped() -> Failure {
    Failure::from(SessionError::Stopped)
}
