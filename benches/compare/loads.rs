//! The kinds of output that are measured. Each is the same on every run.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub struct Load {
    pub name: &'static str,
    /// Writes one piece, given its number and a random value.
    piece: fn(&mut Vec<u8>, u64, u64) -> io::Result<()>,
}

const MODULES: [&str; 5] = ["http::server", "db::pool", "auth", "scheduler::queue", "cache"];
const PHRASES: [&str; 4] =
    ["запрос обработан", "接続を確立しました", "Größe überprüft ✓", "配置已更新 🚀"];

pub const LOG: Load = Load {
    name: "log",
    piece: |out, n, random| {
        let (module, padding) =
            (MODULES[random as usize % 5], "retry=0 ".repeat(random as usize % 7));
        let time = format!("{:02}:{:02}.{:03}", n / 60_000 % 60, n / 1000 % 60, n % 1000);
        writeln!(
            out,
            "2026-01-01T12:{time}Z INFO {module}: request {random:016x} took {}ms {padding}ok",
            random % 900
        )
    },
};

pub const COLOUR: Load = Load {
    name: "colour",
    piece: |out, n, random| {
        let module = MODULES[random as usize % 5];
        write!(
            out,
            "\x1b[1m\x1b[32m   Compiling\x1b[0m {module} \x1b[38;5;{}mv0.{n}\x1b[0m ",
            random % 256
        )?;
        writeln!(out, "(\x1b[4msrc/{random:x}.rs\x1b[24m) \x1b[1;33m{}\x1b[0m warnings", random % 9)
    },
};

pub const REDRAWS: Load = Load {
    name: "redraws",
    piece: |out, n, random| {
        let bar = |done: u64| "█".repeat(done as usize % 40) + &" ".repeat(40 - done as usize % 40);
        write!(out, "\r\x1b[Kfetch {:3}%|{}| {n} files\n", n % 100, bar(n / 3))?;
        write!(
            out,
            "\r\x1b[Kbuild \x1b[32m{:3}%\x1b[0m|{}| {} kB/s",
            n % 97,
            bar(n),
            random % 9999
        )?;
        out.write_all(if n % 100 == 99 { b"\n" } else { b"\x1b[A" })
    },
};

pub const ONE_LINE: Load =
    Load { name: "one line", piece: |out, _, random| write!(out, "{{\"id\":{random}}},") };

/// One test in 20,000 fails.
pub const TESTS: Load = Load {
    name: "tests",
    piece: |out, n, random| match n % 20_000 {
        9999 => writeln!(
            out,
            "--- FAIL: TestCase{n} (0.00s)\n    case_test.go:{}: got {random}",
            n % 300
        ),
        _ => writeln!(out, "=== RUN   TestCase{n}\n--- PASS: TestCase{n} (0.0{}s)", random % 10),
    },
};

/// Every line is an error with a template of its own.
pub const ERRORS: Load = Load {
    name: "errors",
    piece: |out, n, random| {
        let word: String =
            random.to_le_bytes().iter().map(|byte| char::from(b'a' + byte % 26)).collect();
        writeln!(out, "src/main.c:{n}:5: error: no {word} is known here")
    },
};

pub const ALL: [Load; 7] = [
    LOG,
    Load { name: "short lines", piece: |out, n, _| writeln!(out, "{}", n % 100) },
    Load {
        name: "non-ASCII",
        piece: |out, n, random| writeln!(out, "{n} {0} {0}", PHRASES[random as usize % 4]),
    },
    COLOUR,
    REDRAWS,
    ONE_LINE,
    Load { name: "binary", piece: |out, _, random| out.write_all(&random.to_le_bytes()) },
];

impl Load {
    pub fn write(&self, path: &Path, megabytes: u64) -> io::Result<()> {
        const BLOCK: usize = 10_000_000;
        let (mut block, mut random) = (Vec::new(), 0x2545_f491_4f6c_dd1d_u64);
        for number in 0.. {
            if block.len() >= BLOCK {
                break;
            }
            random ^= random << 13;
            random ^= random >> 7;
            random ^= random << 17;
            (self.piece)(&mut block, number, random)?;
        }
        let mut file = File::create(path)?;
        for _ in 0..megabytes.div_ceil(10) {
            file.write_all(&block)?;
        }
        // Otherwise writing it back would slow whichever run came first.
        file.sync_all()
    }
}
