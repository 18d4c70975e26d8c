//! Which points of a sweep must run in order. A point depends on another if one writes what the other reads or writes.

use super::{Touch, Usage};
use crate::ir::*;

pub struct Dependences {
    /// Between two points of one row.
    pub within_rows: Option<Obstacle>,
    pub across_rows: Option<Obstacle>,
    /// On a point ahead along one of the two outermost axes and behind along the other, which no tiling keeps.
    pub against_tiles: Option<Obstacle>,
}

impl Dependences {
    pub fn of(sweep: &Sweep, usage: &Usage, program: &Program) -> Dependences {
        let mut found = Dependences { within_rows: None, across_rows: None, against_tiles: None };
        for store in usage.stores() {
            for other in usage.touches.iter().filter(|other| other.access.may_share_storage(&store.access)) {
                let obstacle = || Some(obstacle(store, other, program));
                if store.access.scale == Scale::Half {
                    return Dependences { within_rows: obstacle(), across_rows: obstacle(), against_tiles: obstacle() };
                }
                let Some(distance) = distance(&store.access, &other.access).filter(|steps| sweep.space.admits(*steps))
                else {
                    continue;
                };
                let kind =
                    if distance[1..] == [0; MAX_AXES - 1] { &mut found.within_rows } else { &mut found.across_rows };
                if kind.is_none() && distance != Offset::default() {
                    *kind = obstacle();
                }
                if let [.., across, along] = distance[..sweep.space.ranges.len()]
                    && across * along < 0
                {
                    found.against_tiles = found.against_tiles.or_else(obstacle);
                }
            }
        }
        found
    }
}

/// From a point to the one at which `other` names what `store` names at the first. None if there is no such point.
fn distance(store: &Access, other: &Access) -> Option<Offset> {
    let per_step = if store.scale == Scale::Double { 2 } else { 1 };
    let apart: Offset = std::array::from_fn(|axis| store.offset[axis] - other.offset[axis]);
    apart.iter().all(|steps| steps % per_step == 0).then(|| apart.map(|steps| steps / per_step))
}

fn obstacle(store: &Touch, other: &Touch, program: &Program) -> Obstacle {
    let (written, named) = (program.show_access(&store.access), program.show_access(&other.access));
    let verb = if other.writes { "writes" } else { "reads" };
    Obstacle { reason: format!("it {verb} `{named}`, which another point writes as `{written}`"), span: other.span }
}
