//! A real sshd on loopback, which lets in the user who started it. The benchmark uses it too.

use std::fs;
use std::io;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub const PASSPHRASE: &str = "open sesame";
const SSHD: &str = "/usr/sbin/sshd";

pub struct Sshd {
    pub server: Child,
    /// For `ssh -F`. The host `box` asks nothing, and `stranger` asks about its key and for
    /// [`PASSPHRASE`].
    pub config: PathBuf,
}

impl Sshd {
    /// Its files go in `home`, which is also the home of the far shells.
    pub fn start(home: &Path) -> io::Result<Self> {
        for (key, passphrase) in [("host", ""), ("key", ""), ("locked", PASSPHRASE)] {
            succeed(
                Command::new("ssh-keygen")
                    .args(["-qted25519", "-N", passphrase, "-f"])
                    .arg(home.join(key)),
            )?;
        }
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let host_key = fs::read_to_string(home.join("host.pub"))?;
        fs::write(home.join("known"), format!("[127.0.0.1]:{port} {host_key}"))?;
        let (config, server_config) = (home.join("ssh_config"), home.join("sshd_config"));
        let home = home.display();
        fs::write(
            &config,
            format!(
                "HostName 127.0.0.1\nPort {port}\nIdentitiesOnly yes\nGlobalKnownHostsFile none\n\
             Host box\nIdentityFile {home}/key\nUserKnownHostsFile {home}/known\n\
             Host stranger\nIdentityFile {home}/locked\nUserKnownHostsFile {home}/unknown\n"
            ),
        )?;
        fs::write(
            &server_config,
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nPidFile none\nStrictModes no\n\
             AuthorizedKeysFile {home}/key.pub {home}/locked.pub\nPasswordAuthentication no\n\
             KbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv HOME={home}\n"
            ),
        )?;
        succeed(Command::new(SSHD).arg("-tf").arg(&server_config))?;
        // sshd gives its terminals to the group `tty`. Where the kernel has not done that, as in
        // some containers, an ordinary user's sshd needs a namespace in which that is the user's
        // group.
        let mut in_tty_group = Command::new("unshare");
        in_tty_group.args(["--map-current-user", "--map-group=tty", SSHD]);
        let serve = |sshd| Self::serve(sshd, port, &server_config, config.clone());
        serve(Command::new(SSHD)).or_else(|first| serve(in_tty_group).map_err(|_| first))
    }

    fn serve(
        mut sshd: Command,
        port: u16,
        server_config: &Path,
        config: PathBuf,
    ) -> io::Result<Self> {
        let server = sshd.arg("-Def").arg(server_config).stderr(Stdio::null()).spawn()?;
        let mut sshd = Self { server, config };
        while TcpStream::connect(("127.0.0.1", port)).is_err() && sshd.server.try_wait()?.is_none()
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        // An account without a login shell cannot be used.
        succeed(Command::new("ssh").arg("-F").arg(&sshd.config).args(["-tt", "box", "true"]))?;
        Ok(sshd)
    }

    /// The value for `--via`.
    pub fn via(&self, host: &str) -> String {
        format!("ssh -F {} -t {host}", self.config.display())
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn succeed(command: &mut Command) -> io::Result<()> {
    let output = command.stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))))
}
