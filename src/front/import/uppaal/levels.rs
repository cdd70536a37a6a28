//! Priorities of channels and of processes, as one number for each edge.
//!
//! Channels are compared first. The edges of a step share their channel, so the highest number among them is that of the
//! channel with the highest of the processes, as UPPAAL has it.

use rustc_hash::FxHashMap;

use super::arrays::Role;
use super::ast::ChannelLevel;
use super::dimensions::Dimension;
use super::translator::{Entity, Translator};
use crate::front::import::{Imported, tree};
use crate::front::syntax::expr::Name;

/// The levels that the file gives, each counted from 0.
#[derive(Default)]
pub struct Levels {
    /// By our name for the channel.
    channels: FxHashMap<String, u32>,
    /// That of every other channel, and of an edge with none. Unless the file says `default`, it is the lowest.
    default: u32,
    /// By the position of the automaton.
    pub processes: Vec<u32>,
}

impl Translator<'_> {
    /// Reads `chan priority`, once the channels are declared.
    pub fn rank_channels(&mut self) -> Imported<()> {
        for ChannelLevel { channel, level } in &self.file.channel_levels {
            let Some(node) = channel else {
                self.levels.default = *level;
                continue;
            };
            let place = match self.entity(node)? {
                Entity::Place(place) if place.array.role == Role::Channel => place,
                _ => return Err(node.span.error("expected a channel, or `default`")),
            };
            for (dimension, subscript) in place.array.dimensions.iter().zip(&place.subscripts) {
                self.check_constant(&subscript.expr)?;
                if !matches!(dimension, Dimension::Fixed(_)) {
                    return Err(node.span.error("a priority for only some of an array of channels is not supported"));
                }
            }
            self.settle_initial_faults()?;
            for candidate in self.candidates(&place, &node.span) {
                let name = tree::referent(&place.array.cells[candidate.position].expr).unwrap_or_default();
                if self.levels.channels.insert(name.to_owned(), *level).is_some() {
                    return Err(node.span.error("this channel already has a priority"));
                }
            }
        }
        Ok(())
    }

    /// That of an edge of the present automaton.
    pub fn priority(&self, channel: Option<&Name>) -> u32 {
        let Levels { channels, default, processes } = &self.levels;
        let of_channel = channel.and_then(|name| channels.get(&name.text)).unwrap_or(default);
        let process_levels = processes.last().map_or(1, |highest| highest + 1);
        of_channel * process_levels + self.owner.map_or(0, |owner| processes[owner])
    }
}
