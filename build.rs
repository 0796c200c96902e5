//! Names the build, selects the back end, and links the `tailcap` binary statically and at a fixed
//! address where the toolchain can.
//!
//! tailcap starts once for every command. Loading shared libraries and relocating the binary would
//! cost more than all its own work on a short one. Rust's `crt-static` does the same, but a package
//! cannot ask for it: `cargo install` ignores `.cargo/config.toml`. Set `TAILCAP_LINK=dynamic` to
//! link as usual.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// rustc asks for these as shared libraries. The linker finds a script of that name first.
const STAND_INS: [&str; 7] = ["c", "gcc_s", "m", "dl", "rt", "pthread", "util"];
const STATIC_ARCHIVES: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc.a -l:libgcc_eh.a)\n";

const TRIAL: &str = "fn main() { std::thread::spawn(|| \
    std::process::Command::new(\"true\").status()).join().unwrap().unwrap(); }";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn succeeds(command: &mut Command) -> bool {
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok_and(|status| status.success())
}

/// Whether a small program, linked that way, runs. Some systems lack the static C library.
fn works(out: &Path, link_arguments: &[&str]) -> io::Result<bool> {
    let (source, program) = (out.join("trial.rs"), out.join("trial"));
    fs::write(&source, TRIAL)?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).arg("-o").arg(&program);
    rustc.args(link_arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(program)))
}

/// A client knows a daemon of another build by this hash.
fn hash_files(path: &Path, hasher: &mut impl Hasher) -> io::Result<()> {
    if !path.is_dir() {
        hasher.write(&fs::read(path)?);
        return Ok(());
    }
    let mut entries =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_files(entry, hasher))
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src");
    let mut source = DefaultHasher::new();
    hash_files(Path::new("src"), &mut source)?;
    println!("cargo::rustc-env=TAILCAP_BUILD={:016x}", source.finish());
    println!("cargo::rerun-if-env-changed=TAILCAP_LINK");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || env::var_os("CARGO_FEATURE_PORTABLE").is_some()
    {
        println!("cargo::rustc-cfg=portable");
    }
    let is_native_glibc =
        variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("-linux-gnu");
    // Whoever chose a linker or flags of their own, for a sanitizer say, knows better.
    let is_customised =
        !variable("CARGO_ENCODED_RUSTFLAGS").is_empty() || !variable("RUSTC_LINKER").is_empty();
    let has_binary = env::var_os("CARGO_FEATURE_CLI").is_some();
    if !has_binary || !is_native_glibc || is_customised || variable("TAILCAP_LINK") == "dynamic" {
        return Ok(());
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    for library in STAND_INS {
        fs::write(out.join(format!("lib{library}.so")), STATIC_ARCHIVES)?;
    }
    // The kernel maps a file 64KB at a time, and does that faster where file and memory line up.
    let statically =
        ["-static", "-no-pie", "-Wl,-z,max-page-size=65536", &format!("-L{}", out.display())];
    if works(&out, &statically)? {
        for argument in statically {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}
