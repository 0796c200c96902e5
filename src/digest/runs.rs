//! The second step: finding the runs of like lines and like blocks, whose insides may be left out.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::likeness::{self, Likeness, SHORTEST_RUN};
use super::log::{Kind, Log, hash};
use super::standing::Standing;
use super::{blocks, passes};

/// So many like failures, with so many bytes of headlines, are a cascade. Those are thinned too.
const CASCADE_FAILURES: usize = 100;
pub const CASCADE_BYTES: usize = 8000;

/// The lines inside one run.
pub type Run = Vec<usize>;

pub struct Runs {
    /// Those with errors or warnings first, and otherwise the shortest first.
    pub insides: Vec<Run>,
    /// The lines that stand out from those around them.
    pub unlike: Vec<usize>,
}

/// Marks the insides of runs. A run need not be in one piece, since the lines of two may alternate.
/// The `headlines` of like failures stay.
pub fn mark(log: &Log, headlines: &[usize], standings: &mut [Standing]) -> Runs {
    let headlines: HashSet<_> = headlines.iter().copied().collect();
    let compared: Vec<_> = log.indices().filter(|index| standings[*index].remains()).collect();
    let mut likeness = likeness::compare(log, &compared);
    join_marked_passes(log, &compared, &mut likeness);
    let mut blocks = find_blocks(log, standings, &compared, &likeness);
    for block in blocks.iter_mut().filter(|_| !headlines.is_empty()) {
        // The frames of a long stack look alike, but each is another place.
        block.stays |= log[block.lines.start].kind.is_frame();
    }
    let mut insides = Vec::new();
    for run in find_runs(&mut blocks) {
        let inside = without_samples(&run).map(|place| &blocks[place]).filter(|it| !it.stays);
        let mut lines = without_headlines(log, inside.collect(), &headlines, standings);
        lines.retain(|index| {
            standings[*index] == Standing::Needed && log[*index].kind != Kind::Diff
        });
        lines.iter().for_each(|index| standings[*index] = Standing::InRun);
        insides.push(lines);
    }
    let is_calm = |run: &Run| !run.iter().any(|index| log[*index].kind.is_complaint());
    insides.sort_by_cached_key(|run| (is_calm(run), log.sample.bytes_of(run)));
    Runs { insides, unlike: standing_out(&compared, &likeness) }
}

struct Block {
    lines: Range<usize>,
    /// The class of its rarest line.
    class: u32,
    /// It is shown even if it is inside a run.
    stays: bool,
}

fn find_blocks(
    log: &Log,
    standings: &[Standing],
    compared: &[usize],
    likeness: &[Likeness],
) -> Vec<Block> {
    let mut class_sizes = HashMap::<u32, usize>::new();
    for index in compared {
        *class_sizes.entry(likeness[*index].class).or_default() += 1;
    }
    let mut found = Vec::new();
    for lines in blocks::find(log) {
        // Quoted code differs even where the messages are alike.
        let is_telling = |index: &usize| {
            standings[*index].remains()
                && (*index == lines.start || !log[*index].kind.is_illustration())
        };
        let telling = lines.clone().filter(is_telling).map(|index| likeness[index]);
        if let Some(rarest) = telling.clone().min_by_key(|line| class_sizes[&line.class]) {
            let stays = telling.clone().any(|line| line.has_new_word);
            found.push(Block { lines, class: rarest.class, stays });
        }
    }
    found
}

/// Each run as the places of its members among `blocks`.
fn find_runs(blocks: &mut [Block]) -> Vec<Vec<usize>> {
    let mut by_class = HashMap::<u32, Vec<usize>>::new();
    for (place, block) in blocks.iter().enumerate() {
        by_class.entry(block.class).or_default().push(place);
    }
    let mut runs = Vec::from_iter(by_class.into_values());
    runs.sort_unstable();
    for unlike in runs.extract_if(.., |run| run.len() < SHORTEST_RUN).flatten() {
        // A single line on either side says where in the run an unlike line stands.
        for block in blocks.iter_mut().take(unlike + 2).skip(unlike.saturating_sub(1)) {
            block.stays |= block.lines.len() == 1;
        }
    }
    runs
}

/// The lines of these blocks, but for the headlines of failures that are no cascade.
fn without_headlines(
    log: &Log,
    mut blocks: Vec<&Block>,
    headlines: &HashSet<usize>,
    standings: &[Standing],
) -> Run {
    let lines =
        |blocks: &[&Block]| -> Run { blocks.iter().flat_map(|it| it.lines.clone()).collect() };
    let is_headline =
        |index: usize, standing| standings[index] == standing && headlines.contains(&index);
    let all = lines(&blocks);
    let bytes = log.sample.bytes_of(all.iter().filter(|it| is_headline(**it, Standing::Needed)));
    if blocks.len() > CASCADE_FAILURES && bytes > CASCADE_BYTES {
        return all;
    }
    // A gap can say that it repeats a headline only if the rest of its block is shown.
    blocks.retain(|block| !block.lines.clone().any(|index| is_headline(index, Standing::Repeat)));
    lines(&blocks).into_iter().filter(|index| !headlines.contains(index)).collect()
}

/// The names of tests are sentences of any shape. If lines of many shapes share a mark such as
/// `OK`, that mark is what makes them alike.
fn join_marked_passes(log: &Log, lines: &[usize], likeness: &mut [Likeness]) {
    const FEWEST_SHAPES: usize = 30;
    let mut by_mark = HashMap::<_, Vec<usize>>::new();
    for index in lines.iter().filter(|index| log[**index].kind == Kind::Plain) {
        if let Some(mark) = passes::pass_mark(log.body(*index)) {
            by_mark.entry(mark.text).or_default().push(*index);
        }
    }
    for (mark, lines) in by_mark {
        let classes: HashSet<_> = lines.iter().map(|index| likeness[*index].class).collect();
        for index in lines.iter().filter(|_| classes.len() >= FEWEST_SHAPES) {
            likeness[*index] =
                Likeness { class: hash(0, mark), has_new_word: false, crowd: lines.len() as u32 };
        }
    }
}

fn standing_out(lines: &[usize], likeness: &[Likeness]) -> Vec<usize> {
    const NEAR: usize = 4;
    let crowds: Vec<_> = lines.iter().map(|index| likeness[*index].crowd).collect();
    let stands_out = |place: &usize| {
        let has_crowd = |near: &[u32]| near.iter().any(|crowd| *crowd >= 30 * crowds[*place]);
        has_crowd(&crowds[place.saturating_sub(NEAR)..*place])
            && has_crowd(&crowds[place + 1..crowds.len().min(place + 1 + NEAR)])
    };
    (0..lines.len()).filter(stands_out).map(|place| lines[place]).collect()
}

/// All of a run but its first member, its last, and a few evenly spaced ones.
fn without_samples(run: &[usize]) -> impl Iterator<Item = usize> {
    let intervals = (run.len() / 16).clamp(1, 4);
    let samples: Vec<_> = (0..=intervals).map(|nth| nth * (run.len() - 1) / intervals).collect();
    (0..run.len()).filter(move |place| !samples.contains(place)).map(|place| run[place])
}
