//! The three steps together: which lines a digest asks for, and in which order.

use super::genre::{self, Genre};
use super::log::{Kind, Log};
use super::need::{self, Bias};
use super::own_rules::OwnRules;
use super::picker::Picker;
use super::repeats::{self, Repeat};
use super::runs::{self, CASCADE_BYTES, Run, Runs};
use super::sample::{Sample, Subject};
use super::standing::Standing;
use super::ties::Ties;
use super::{headlines, redundant, shapes};
use crate::output::Room;

/// Runs are thinned until the output has this size. With its notes, the reply then has 16KB.
pub const USUAL_BYTES: usize = 15_700;

/// Of an output that is this much larger, a run is shown whole or by its samples. More of its
/// inside would still be a small part.
const FLOOD_BYTES: usize = 2 * USUAL_BYTES;

/// A line is clipped to no less, unless the room is very small.
const SHORTEST_CLIP: usize = 1000;

pub struct Plan {
    genre: Genre,
    pub standings: Vec<Standing>,
    pub repeats: Vec<Repeat>,
    ties: Ties,
    /// All that is left after the first step, the most needed first.
    order: Vec<usize>,
    /// The insides of the runs, in the order in which they are shown whole.
    runs: Vec<Run>,
    is_flood: bool,
    /// The last line, and its standing before it was kept for being the last.
    last_line: Option<(usize, Standing)>,
}

impl Plan {
    pub fn new(log: &Log, genre: Genre, own_rules: &OwnRules, subject: &Subject) -> Self {
        let is_log = genre != Genre::Data;
        let ties = Ties::of(log);
        let mut standings = first_standings(log, own_rules, is_log);
        let mut repeats = Vec::new();
        let mut headlines = Vec::new();
        let mut last_line = None;
        if is_log {
            redundant::mark(log, genre, &mut standings);
            repeats::mark_amid_routine(log, &ties, &mut standings);
            last_line = log.last_line().map(|last| (last, standings[last]));
            keep_last_line(log, &mut standings);
            redundant::follow_ties(log, &ties, &mut standings);
            repeats = repeats::mark_whole_gaps(log, &mut standings);
            headlines = headlines::find(log);
            set_aside_findings_without_file(log, &ties, &mut standings);
        }
        let Runs { insides: runs, unlike } = runs::mark(log, &headlines, &mut standings);

        let is_newest_wanted = || {
            subject.has_failed() || subject.command.shows_logs() || genre::is_in_order_of_time(log)
        };
        let bias = match genre {
            Genre::Data if is_newest_wanted() => Bias::End,
            Genre::Data => Bias::Start,
            Genre::Log | Genre::LogAndData => Bias::Errors,
        };
        let mut order = lines_that(&standings, |standing| matches!(standing, Standing::Kept(_)));
        order.extend(need::verdict(log).filter(|_| is_log));
        order.extend(wanted_headlines(log, headlines, &standings));
        order.extend(need::sorted(log, &ties, &standings, bias, &unlike));
        let remaining = log.sample.bytes_of(&lines_that(&standings, Standing::remains));
        let is_flood = is_log && remaining > FLOOD_BYTES;
        Self { genre, standings, repeats, ties, order, runs, is_flood, last_line }
    }

    /// Whether a line says only that all goes well, even if it is shown for being the last.
    pub fn is_routine(&self, index: usize) -> bool {
        let own = self.last_line.filter(|(last, _)| *last == index).map(|(_, standing)| standing);
        matches!(
            own.unwrap_or(self.standings[index]),
            Standing::Pass | Standing::Step | Standing::Noise(_) | Standing::Blank
        )
    }

    pub fn pick(&self, sample: &Sample, picker: &mut Picker, room: &Room) {
        // The first step is enough.
        let enough = if self.genre == Genre::LogAndData { usize::MAX } else { USUAL_BYTES };
        if picker.pick_all(&lines_that(&self.standings, Standing::remains), enough) {
            return;
        }
        // The second step is enough, or else the third chooses.
        let budget = if self.genre == Genre::Data { USUAL_BYTES } else { usize::MAX };
        let needed = self.all_with_ties(&lines_that(&self.standings, Standing::is_needed));
        let clip = self.clip(sample, room);
        if !picker.pick_all(&needed, budget) {
            return self.pick_in_order(picker, clip, budget);
        }
        // The second step stops as soon as it is enough, so the shortest runs stay whole.
        for run in &self.runs {
            let is_too_long = picker.used_bytes() + sample.bytes_of(run) > enough;
            let is_picked = !is_too_long && picker.pick_all(&self.all_with_ties(run), enough);
            if !is_picked && !self.is_flood {
                return self.pick_in_order(picker, clip, enough);
            }
        }
    }

    fn with_ties(&self, index: usize) -> impl Iterator<Item = usize> {
        self.ties.with(index).filter(|tied| !matches!(self.standings[*tied], Standing::Noise(_)))
    }

    fn all_with_ties(&self, lines: &[usize]) -> Vec<usize> {
        let mut lines: Vec<_> = lines.iter().flat_map(|index| self.with_ties(*index)).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    fn pick_in_order(&self, picker: &mut Picker, clip: usize, budget: usize) {
        // After a long line has been refused, a shorter one may still fit.
        const MOST_REFUSALS: usize = 20;
        let mut refusals = 0;
        for index in &self.order {
            if !picker.pick_together(self.with_ties(*index), clip, budget) {
                refusals += 1;
            }
            if refusals == MOST_REFUSALS {
                break;
            }
        }
    }

    /// The length to which long lines are clipped, so that they leave room for the others.
    fn clip(&self, sample: &Sample, room: &Room) -> usize {
        let budget = room.bytes.min(USUAL_BYTES);
        let shortest = SHORTEST_CLIP.min((room.bytes / 8).max(100));
        let lens = || sample.lens().zip(&self.standings).filter(|(_, it)| it.remains());
        let mut clip = budget;
        while clip > shortest && lens().map(|(len, _)| len.min(clip)).sum::<usize>() > budget {
            clip = clip * 3 / 4;
        }
        clip.max(shortest)
    }
}

fn first_standings(log: &Log, own_rules: &OwnRules, is_log: bool) -> Vec<Standing> {
    let mut standings = Vec::with_capacity(log.facts.len());
    for index in log.indices() {
        let kind = log[index].kind;
        let by_rule = if is_log && kind != Kind::Diff {
            own_rules.standing(&[log.text(index), log.body(index)])
        } else {
            None
        };
        let by_kind = if kind == Kind::Blank { Standing::Blank } else { Standing::Needed };
        standings.push(by_rule.unwrap_or(by_kind));
    }
    standings
}

/// The last line says how far the command came. A user's rule may hide it, unless it hides all.
fn keep_last_line(log: &Log, standings: &mut [Standing]) {
    let Some(last) = log.last_line() else { return };
    let is_hidden =
        matches!(standings[last], Standing::Noise(_)) && standings.iter().any(|it| it.remains());
    if standings[last].is_redundant() && !is_hidden {
        standings[last] = Standing::Needed;
    }
}

/// Where the sample has a hole, the file's name may be in it. A finding would then stand under
/// another file's name, and one that is like an earlier finding is not worth that.
fn set_aside_findings_without_file(log: &Log, ties: &Ties, standings: &mut [Standing]) {
    for start in log.indices().skip(1).filter(|index| !log.has_previous(*index)) {
        let is_adrift = |index: &usize| {
            shapes::PLACE_WITHOUT_FILE.is_match(log.body(*index)) && ties.heading(*index).is_none()
        };
        for index in [start].into_iter().chain(log.after(start)).take_while(is_adrift) {
            if log[index].is_echo && standings[index] == Standing::Needed {
                standings[index] = Standing::InRun;
            }
        }
    }
}

/// The headlines of a cascade must leave room for other lines.
fn wanted_headlines(log: &Log, mut headlines: Vec<usize>, standings: &[Standing]) -> Vec<usize> {
    let mut cascade_bytes = 0;
    headlines.retain(|index| {
        if standings[*index] == Standing::InRun {
            cascade_bytes += log.text(*index).len();
            return cascade_bytes <= CASCADE_BYTES / 2;
        }
        matches!(standings[*index], Standing::Needed | Standing::Repeat)
    });
    headlines
}

fn lines_that(standings: &[Standing], wanted: impl Fn(Standing) -> bool) -> Vec<usize> {
    (0..standings.len()).filter(|index| wanted(standings[*index])).collect()
}
