//! Nothing can be confined here, so every attempt fails.

use std::fs::File;
use std::io;
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use crate::sys::confinement::{Change, Landlock, Mount, Rights};

fn refuse<T>() -> io::Result<T> {
    Err(io::Error::other(why_no_namespaces()))
}

pub fn why_no_namespaces() -> &'static str {
    "confinement needs Linux's Landlock and namespaces, which this build of tailcap does not use"
}

pub fn landlock() -> Landlock {
    Landlock(0)
}

pub fn listening_sockets() -> Vec<PathBuf> {
    Vec::new()
}

pub fn restrict_self(_spill_directory: &Path) -> io::Result<()> {
    refuse()
}

pub fn restrict(_: &Rights) -> io::Result<()> {
    refuse()
}

pub fn forbid_tracing() -> io::Result<()> {
    refuse()
}

pub fn arrange(_: &[(PathBuf, Mount)]) -> io::Result<()> {
    refuse()
}

pub fn mount_points() -> io::Result<Vec<PathBuf>> {
    refuse()
}

pub fn enter_namespaces(_shares_network: bool) -> io::Result<()> {
    refuse()
}

pub fn fork(_is_tied: bool) -> io::Result<Option<Pid>> {
    refuse()
}

pub fn join_mounts_of(_process: u32) -> io::Result<()> {
    refuse()
}

pub fn lend_socket(_: &UnixStream, _is_v6: bool) -> io::Result<()> {
    refuse()
}

pub fn take_socket(_: &UnixStream) -> io::Result<TcpStream> {
    refuse()
}

#[derive(Default)]
pub struct Pins(());

impl Pins {
    pub fn add_workspace(&mut self, _: &Path) -> io::Result<()> {
        refuse()
    }

    pub fn pin(&self, _: &Path) -> io::Result<()> {
        refuse()
    }
}

pub enum Changes {}

impl Changes {
    pub fn new() -> io::Result<Self> {
        refuse()
    }

    pub fn watch(&self, _: &Path) -> io::Result<i32> {
        match *self {}
    }

    pub fn take(&self) -> Vec<Change> {
        match *self {}
    }

    pub fn descriptor(&self) -> io::Result<File> {
        match *self {}
    }
}

pub enum Splice {}

impl Splice {
    pub fn new() -> io::Result<Self> {
        refuse()
    }

    pub fn take_from(&self, _: impl AsFd) -> io::Result<usize> {
        match *self {}
    }

    pub fn give_to(&self, _: impl AsFd) -> io::Result<usize> {
        match *self {}
    }
}

pub fn send_unpaced(_: impl std::os::fd::AsFd) {}
