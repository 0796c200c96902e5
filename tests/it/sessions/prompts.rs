//! `exec` at the prompt of an interpreter or a debugger.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;

use crate::support::{World, has};

#[test]
fn python_takes_source_as_it_is_written_in_a_file() {
    if !has("python3") {
        return;
    }
    let world = World::with_session();
    world.exec("python3 -q").says(75, "Type at this prompt: `tailcap session exec s COMMAND`");
    let source = "import functools, time\n\n@functools.cache\ndef f(x):\n\ttext = \
                  '''a\n\nb'''\n\n\tif x:\n\t\treturn text\n\
                  if f(0):\n    pass\nelse:\n    time.sleep(1.2)\nfor i in [\n1,\n]: \
                  print(repr(f(i)))\n";
    let ran = world.exec(source);
    assert!(
        !ran.says(75, "'a\\n\\nb'\n>>> \n\n[Waiting for input.]\n").text.contains("Error"),
        "{ran:?}"
    );
    world
        .exec("name = input('Name? ')\nprint(name)")
        .says(75, "Name? \n")
        .says(75, "1 line of the command went untyped");
    world.exec("1").fails(125, "still running");
    world.enter("you");
    world.session(&["exec", "s", "time.sleep(1)\nprint(name * 2)", "--wait=0"]);
    world.session(&["wait", "s"]).says(75, "youyou\n>>> ");
    world.exec("exit(3)").says(3, "exit(3)");
    world.exec("echo $?").is(0, "3\n");
}

#[test]
fn node_is_waited_for_until_its_next_prompt() {
    if has("node") {
        let world = World::new();
        world.session(&["start", "s", "--", "node"]);
        world.exec("function f(n) {\n\n  return n * 7\n}").says(75, "undefined\n> ");
        world.exec("await new Promise(done => setTimeout(done, 1500, f(6)))").says(75, "\n42\n> ");
    }
}

#[test]
fn gdb_gets_one_line_for_each_prompt_and_no_empty_one() {
    if has("gdb") {
        let world = World::with_session();
        world.exec("gdb -q");
        world.exec("p 1\n\np 2\n").says(75, "p 1\n$1 = 1\n(gdb) p 2\n$2 = 2\n(gdb) \n");
    }
}

/// Lets psql in, and answers each of its queries with the query's own text in capitals.
fn serve_psql(listener: &UnixListener) -> std::io::Result<()> {
    let (mut stream, _) = listener.accept()?;
    let message = |kind: u8, body: &[u8]| {
        [&[kind], &(body.len() as u32 + 4).to_be_bytes()[..], body].concat()
    };
    let mut is_in = false;
    loop {
        let mut header = [0; 5];
        stream.read_exact(&mut header[usize::from(!is_in)..])?;
        let mut body = vec![0; u32::from_be_bytes(*header.last_chunk().unwrap()) as usize - 4];
        stream.read_exact(&mut body)?;
        let answer =
            if is_in { message(b'C', &body.to_ascii_uppercase()) } else { message(b'R', &[0; 4]) };
        stream.write_all(&[answer, message(b'Z', b"I")].concat())?;
        is_in = true;
    }
}

#[test]
fn psql_takes_a_statement_of_several_lines() {
    if has("psql") {
        let world = World::with_session();
        let listener = UnixListener::bind(world.path("run/.s.PGSQL.5432")).unwrap();
        std::thread::spawn(move || serve_psql(&listener));
        world.exec("psql -h $XDG_RUNTIME_DIR -U app app").says(75, "app=> ");
        world.exec("select 1\n\tfrom t;").says(75, "SELECT 1\n\tFROM T;\napp=> ");
    }
}

#[test]
fn a_question_is_never_answered_with_a_command() {
    let world = World::with_session();
    for question in ["read -p '> ' a", "sh -c 'printf \"Delete all? (y/n) \"; read a'", "cat"] {
        world.exec(question);
        world.exec("yes").fails(125, "still running");
        world.session(&["send", "s", "--key", "C-c"]);
    }
}
