//! What masking costs, and how often it masks text that is no secret.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::loads;
use crate::measure::{Bench, TAILCAP};
use crate::table::{self, megabytes, ratio, time};

/// The variables of a typical development set-up. Every contender gets them.
pub fn variables() -> [(&'static str, String); 10] {
    let mut state = 0x2545_f491_u32;
    let mut random = |len| -> String {
        let letter = |_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let mut letters = ('a'..='z').chain('A'..='Z').chain('0'..='9');
            letters.nth((state >> 16) as usize % 62).unwrap_or('a')
        };
        (0..len).map(letter).collect()
    };
    [
        ("GITHUB_TOKEN", format!("ghp_{}", random(36))),
        ("ANTHROPIC_API_KEY", format!("sk-ant-api03-{}", random(95))),
        ("AWS_ACCESS_KEY_ID", format!("AKIA{}", random(16).to_uppercase())),
        ("AWS_SECRET_ACCESS_KEY", random(40)),
        ("DATABASE_URL", "postgres://postgres:postgres@localhost:5432/app".into()),
        ("POSTGRES_PASSWORD", "postgres".into()),
        ("REDIS_PASSWORD", "test".into()),
        ("JWT_SECRET", "secret".into()),
        ("SECRET_KEY", "dev-secret-key-change-in-production".into()),
        ("TOKENIZERS_PARALLELISM", "false".into()),
    ]
}

pub fn speed(bench: &Bench) -> io::Result<()> {
    let title = format!("`--pipe --mask=all`, on {} MB", bench.megabytes);
    table::begin(&title, &["Load", "tailcap", "Of the floor's", "Peak memory"])?;
    for load in [&loads::LOG, &loads::TESTS, &loads::COLOUR, &loads::ONE_LINE] {
        load.write(&bench.path("load"), bench.megabytes)?;
        let arguments = ["--pipe", "--mask=all", "-c", "cat load"];
        let [ours, floor] = bench
            .race(bench.rounds, [bench.tailcap(&arguments), bench.floor("pipe", "cat load")])?;
        table::row(
            load.name,
            &[time(ours), ratio(ours, floor), megabytes(bench.peak(&arguments)?)],
        )?;
    }
    Ok(())
}

/// Counts what is masked in the text files under each of `folders`.
pub fn alarms(bench: &Bench, folders: &[PathBuf]) -> io::Result<()> {
    if !folders.is_empty() {
        table::begin("Masked in other people's text", &["Folder", "Lines", "`env`", "`all`"])?;
    }
    for folder in folders {
        let [env, all] =
            ["--mask=env", "--mask=all"].map(|flag| -> io::Result<serde_json::Value> {
                let mut filter =
                    bench.command(TAILCAP, &["filter", "--raw", "--json", "--spill-max=1B", flag]);
                let mut filter = filter.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                filter.stdin.as_mut().map_or(Ok(()), |input| copy_text_files(folder, input))?;
                Ok(serde_json::from_slice(&filter.wait_with_output()?.stdout)?)
            });
        let (env, all) = (env?, all?);
        let cells = [&all["total_lines"], &env["masked"], &all["masked"]].map(ToString::to_string);
        table::row(&folder.display().to_string(), &cells)?;
    }
    Ok(())
}

fn copy_text_files(folder: &Path, out: &mut impl Write) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_text_files(&entry.path(), out)?;
        } else if let Some(text) = fs::read(entry.path()).ok().filter(|text| !text.contains(&0)) {
            out.write_all(&text)?;
            out.write_all(if text.ends_with(b"\n") { b"" } else { b"\n" })?;
        }
    }
    Ok(())
}
