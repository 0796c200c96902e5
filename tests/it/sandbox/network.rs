//! The proxy and its list, and ports in and out.

use serde_json::json;

use super::servers::{ELSEWHERE, Server, free_port};
use super::{Kernel, Sandbox, hint};
use crate::mcp_client::Client;
use crate::support::{World, has};

/// curl's flags for plain HTTP, CONNECT, and SOCKS5 by name.
const WAYS: [&str; 3] = ["", "--proxytunnel", "--proxy ${HTTP_PROXY/http/socks5h}"];

#[test]
fn only_a_listed_host_is_reached_and_the_hint_for_another_works() {
    for way in WAYS.into_iter().filter(|_| has("curl")) {
        let (listed, other) = (Server::hello(ELSEWHERE), Server::hello(ELSEWHERE));
        let sandbox = Sandbox::start(&["--allow-host", &listed.address.to_string()]);
        let fetch = |server: &Server| format!("curl -fsS {way} http://{}/", server.address);
        sandbox.run(&fetch(&listed)).is(0, "hello\n");
        sandbox
            .stops(&format!("curl -fsS --noproxy '*' http://{}/", listed.address))
            .says(7, "refuses direct connections");
        sandbox.run(&fetch(&other));
        assert_eq!(other.requests(), [""; 0]);
        sandbox.session(&["start", "s", "--sandbox=box"]);
        sandbox.explains(
            &fetch(&other),
            &format!("[The sandbox refused to connect to {}: not on its list.", other.address),
        );
        sandbox.session(&["exec", "s", "true", "--sandbox=box"]).is(0, "");
    }
}

#[test]
fn a_listed_name_that_leads_to_a_local_address_is_refused_until_that_is_listed() {
    for way in WAYS.into_iter().filter(|_| has("curl")) {
        let server = Server::hello("127.0.0.1");
        let port = server.address.port();
        let sandbox = Sandbox::start(&["--allow-host=*.app.localhost"]);
        let fetch = |name| format!("no_proxy= NO_PROXY= curl -fsS {way} http://{name}:{port}/");
        assert!(sandbox.run(&fetch("other.localhost")).text.contains("not on its list"));
        sandbox.explains(
            &fetch("api.app.localhost"),
            &format!("it leads to the local address 127.0.0.1:{port}."),
        );
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_refusal_is_told_in_a_session_and_over_mcp_whatever_the_command_prints() {
    if !has("curl") {
        return;
    }
    let (sandbox, server) = (Sandbox::start(&[]), Server::hello(ELSEWHERE));
    let quiet = format!("curl -so /dev/null http://{}/", server.address);
    let ran = sandbox.session(&["exec", "s", &quiet, "--start", "--sandbox=box"]);
    assert_eq!(hint(&ran), format!("tailcap sandbox allow box {}", server.address));
    let mut client = Client::start(&sandbox, "test", &["--sandbox=box"]);
    assert!(client.bash(&quiet).contains(hint(&ran)));
    assert!(
        client
            .session(json!({ "action": "exec", "name": "s", "command": "mkdir /usr/x" }))
            .contains("outside the workspace")
    );
    assert_eq!(client.bash("echo next"), "next\n");
}

/// Sends `request` to the proxy, and prints its answer.
fn raw(request: &str) -> String {
    format!("exec 3<>/dev/tcp/127.0.0.1/${{HTTP_PROXY##*:}}; printf '{request}' >&3; cat <&3")
}

#[test]
fn one_checked_request_is_passed_on_with_its_body() {
    let (server, upstream) = (Server::hello(ELSEWHERE), Server::hello("127.0.0.1"));
    let address = server.address;
    let proxy = format!("http://{}", upstream.address);
    for (reached, variables) in [(&server, &[][..]), (&upstream, &[("http_proxy", proxy.as_str())])]
    {
        let sandbox =
            Sandbox::with(Kernel::Own, World::new(), &["--allow-host", ELSEWHERE], variables);
        let second = r"GET http://127.0.0.3/ HTTP/1.1\r\n\r\n";
        for body in [
            r"Content-Length: 2\r\n\r\nhi",
            r"Transfer-Encoding: chunked\r\n\r\n2;x\r\nhi\r\n0\r\n\r\n",
        ] {
            sandbox
                .run(&raw(&format!(
                    r"POST http://{address}/a HTTP/1.1\r\nHost: other\r\n{body}{second}"
                )))
                .says(0, "hello");
            let got = reached.requests().pop().unwrap();
            assert!(
                got.contains(&format!("/a HTTP/1.1\r\nHost: {address}\r\n"))
                    && got.contains("\nhi")
                    && !got.contains("other"),
                "{got}"
            );
        }
        let unclear = format!(
            r"POST http://{address}/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n"
        );
        for (request, cause) in [
            (unclear.as_str(), "is not clear"),
            (r"GET /%070000d", "limit of 64KB"),
            (r"CONNECT a@b:1 HTTP/1.1\r\n\r\n", "no valid host"),
        ] {
            sandbox.run(&raw(request)).says(0, "400 Bad Request").says(0, cause);
        }
        assert_eq!(reached.requests().len(), 2);
    }
}

#[test]
fn connections_that_say_nothing_are_dropped_and_others_then_get_their_turn() {
    if !has("curl") {
        return;
    }
    let (sandbox, server) =
        (Sandbox::start(&["--allow-host", ELSEWHERE]), Server::hello(ELSEWHERE));
    let hoard = "for _ in {1..300}; do exec {fd}<>/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}; done";
    let fetch = format!("curl -s http://{}/", server.address);
    sandbox.run(&format!("{hoard}; {fetch} -m 1; echo $?; {fetch}")).is(0, "28\nhello\n");
}

#[test]
fn the_users_own_proxy_is_used_with_its_login_and_its_exceptions() {
    if !has("curl") {
        return;
    }
    let (upstream, direct) = (Server::hello("127.0.0.1"), Server::hello("127.0.0.3"));
    let proxy = format!("http://ann:p%40ss@{}/", upstream.address);
    let variables = [("ALL_PROXY", proxy.as_str()), ("no_proxy", ".example.org, 127.0.0.3")];
    let sandbox = Sandbox::with(
        Kernel::Own,
        World::new(),
        &["--allow-host=127.0.0.2,127.0.0.3,app.localhost"],
        &variables,
    );
    let port = direct.address.port();
    for way in WAYS {
        sandbox
            .run(&format!(
                "curl -fsS {way} http://{ELSEWHERE}:{port}/; curl -fsS {way} http://{}/",
                direct.address
            ))
            .is(0, "hello\nhello\n");
        for host in ["127.0.0.4", "app.localhost"] {
            assert!(
                sandbox
                    .run(&format!("no_proxy= NO_PROXY= curl -fsS {way} http://{host}:{port}/"))
                    .text
                    .contains("[The sandbox refused")
            );
        }
    }
    let logins =
        upstream.requests().concat().matches("Proxy-Authorization: Basic YW5uOnBAc3M=\r\n").count();
    assert_eq!((logins, upstream.requests().len(), direct.requests().len()), (3, 5, 3));
}

#[test]
fn a_socks_proxy_of_the_users_is_used_too() {
    if !has("curl") {
        return;
    }
    // Another sandbox's proxy serves as one, through a published port.
    let (server, port) = (Server::hello(ELSEWHERE), free_port());
    let first = Sandbox::start(&["--allow-host", ELSEWHERE, "--publish", &port.to_string()]);
    first.write("relay.py", RELAY);
    first
        .session(&[
            "start",
            "s",
            "--sandbox=box",
            &format!("--port={port}"),
            "--",
            "python3",
            "relay.py",
            &port.to_string(),
        ])
        .says(75, "Listening");
    let proxy = format!("socks5h://127.0.0.1:{port}");
    let second = Sandbox::with(
        Kernel::Own,
        World::new(),
        &["--allow-host=127.0.0.2,127.0.0.3"],
        &[("all_proxy", &proxy)],
    );
    second.run(&format!("curl -fsS http://{}/", server.address)).is(0, "hello\n");
    second
        .run(&format!("curl -sS http://127.0.0.3:{port}/"))
        .says(0, "the user's own proxy answered with status 2");
}

const RELAY: &str = "import os, select, socket, sys
listener = socket.create_server(('127.0.0.1', int(sys.argv[1])))
while True:
    ends = [listener.accept()[0], socket.create_connection(('127.0.0.1', os.environ['HTTP_PROXY'].split(':')[2]))]
    while data := (ready := select.select(ends, [], [])[0][0]).recv(4096):
        ends[ends[0] is ready].sendall(data)
    ends[0].close()
";

#[test]
fn single_ports_are_carried_in_and_a_refused_one_can_be_added() {
    if !has("curl") {
        return;
    }
    let (given, other) = (Server::hello("127.0.0.1"), Server::hello("127.0.0.1"));
    let port = given.address.port().to_string();
    let sandbox = Sandbox::start(&["--local-port", &port]);
    sandbox.run(&format!("curl -sS http://localhost:{port}/")).is(0, "hello\n");
    sandbox.explains(&format!("curl -sS http://{}/", other.address), "has a loopback of its own");
    sandbox
        .tailcap(&["sandbox", "start", "b", "--workspace=.", "--publish", &port])
        .fails(125, "cannot publish port");
}

#[test]
fn a_large_download_arrives_whole() {
    let sandbox = Sandbox::start(&["--allow-host", ELSEWHERE]);
    sandbox.bash("seq 3000000 >large").is(0, "");
    let server = Server::start(ELSEWHERE, sandbox.path("work"));
    for way in WAYS.into_iter().filter(|_| has("curl")) {
        sandbox
            .run(&format!(
                "curl -fsS {way} http://{}/large | (sleep .2; cmp - large)",
                server.address
            ))
            .is(0, "");
    }
}
