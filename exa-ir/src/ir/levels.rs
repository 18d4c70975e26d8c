//! Levels of a hierarchy whose depth is chosen at run time. They count from 0 at the coarsest.

use std::ops::{BitAnd, BitOr, Sub};

/// A level, named so that the name holds for any depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LevelRef {
    pub base: Base,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    Coarsest,
    /// The level that the function was called on.
    Current,
    Finest,
}

impl LevelRef {
    pub const CURRENT: LevelRef = LevelRef { base: Base::Current, offset: 0 };
    pub const FINEST: LevelRef = LevelRef { base: Base::Finest, offset: 0 };

    pub fn shifted(self, steps: i64) -> LevelRef {
        LevelRef { offset: self.offset + steps, ..self }
    }

    /// The same level as seen by a caller, which called the function on `current`.
    pub fn seen_from(self, current: LevelRef) -> LevelRef {
        if self.base == Base::Current { current.shifted(self.offset) } else { self }
    }

    pub fn at(self, position: Position) -> i64 {
        self.offset
            + match self.base {
                Base::Coarsest => 0,
                Base::Current => position.level,
                Base::Finest => position.finest,
            }
    }
}

/// One level of a hierarchy of one depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub level: i64,
    pub finest: i64,
}

/// A set of [`Position`]s: for each finest level, a bit for each level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Positions([u32; Positions::DEPTHS]);

impl Positions {
    /// No grid that fits in memory can be halved more often.
    pub const DEPTHS: usize = 32;

    /// From the levels that belong to it in each hierarchy, given as bits. Bits past the finest level are dropped.
    pub fn from_masks(mut mask: impl FnMut(i64) -> u64) -> Positions {
        Positions(std::array::from_fn(|finest| (mask(finest as i64) & ((2 << finest) - 1)) as u32))
    }

    /// The bits of the levels from `first` to `last`.
    pub fn span(first: i64, last: i64) -> u64 {
        let below = |level: i64| (1u64 << level.clamp(0, Self::DEPTHS as i64)) - 1;
        below(last + 1) & !below(first)
    }

    /// All levels of the hierarchies whose finest level has its bit set.
    pub fn of_depths(finest_levels: u32) -> Positions {
        Positions::from_masks(|finest| if finest_levels >> finest & 1 == 1 { u64::MAX } else { 0 })
    }

    /// A bit for the finest level of each hierarchy that has a position here.
    pub fn depths(&self) -> u32 {
        self.0.iter().enumerate().map(|(finest, mask)| u32::from(*mask != 0) << finest).sum()
    }

    pub fn is_empty(&self) -> bool {
        *self == Positions::default()
    }

    pub fn contains(&self, Position { level, finest }: Position) -> bool {
        (0..=finest).contains(&level) && self.0[finest as usize] >> level & 1 == 1
    }

    /// Deep hierarchies and fine levels first.
    pub fn iter(&self) -> impl Iterator<Item = Position> {
        let filled = self.0.iter().enumerate().rev().filter(|(_, mask)| **mask != 0).map(|(finest, _)| finest as i64);
        let all = filled.flat_map(|finest| (0..=finest).rev().map(move |level| Position { level, finest }));
        all.filter(|position| self.contains(*position))
    }

    /// The positions that `level` names, seen from those here.
    pub fn image(&self, level: LevelRef) -> Positions {
        Positions::from_masks(|finest| match (u64::from(self.0[finest as usize]), level.base) {
            (0, _) => 0,
            (mask, Base::Current) => shift(mask, level.offset),
            _ => shift(1, level.at(Position { level: 0, finest })),
        })
    }

    /// The positions from which `level` names one of those here.
    pub fn preimage(&self, level: LevelRef) -> Positions {
        Positions::from_masks(|finest| match level.base {
            Base::Current => shift(self.0[finest as usize].into(), -level.offset),
            _ if self.contains(Position { level: level.at(Position { level: 0, finest }), finest }) => u64::MAX,
            _ => 0,
        })
    }

    /// The positions at which `a` lies `steps` above `b`.
    pub fn where_apart(a: LevelRef, b: LevelRef, steps: i64) -> Positions {
        let (a, b, steps) = if b.base == Base::Current { (b, a, -steps) } else { (a, b, steps) };
        Positions::from_masks(|finest| {
            let missing = steps - (a.at(Position { level: 0, finest }) - b.at(Position { level: 0, finest }));
            match a.base == Base::Current && b.base != Base::Current {
                true => shift(1, missing),
                false => u64::from(missing == 0) * u64::MAX,
            }
        })
    }
}

fn shift(mask: u64, steps: i64) -> u64 {
    match steps {
        0..32 => mask << steps,
        -31..0 => mask >> -steps,
        _ => 0,
    }
}

impl BitAnd for Positions {
    type Output = Positions;

    fn bitand(self, other: Positions) -> Positions {
        Positions(std::array::from_fn(|finest| self.0[finest] & other.0[finest]))
    }
}

impl BitOr for Positions {
    type Output = Positions;

    fn bitor(self, other: Positions) -> Positions {
        Positions(std::array::from_fn(|finest| self.0[finest] | other.0[finest]))
    }
}

impl Sub for Positions {
    type Output = Positions;

    fn sub(self, other: Positions) -> Positions {
        Positions(std::array::from_fn(|finest| self.0[finest] & !other.0[finest]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_operations_agree_with_their_definitions() {
        let all = Positions::of_depths(u32::MAX);
        let some = Positions::from_masks(|finest| 0x9e37_79b9_7f4a_7c15 >> finest);
        let levels = [Base::Coarsest, Base::Current, Base::Finest]
            .map(|base| [-2, 0, 1].map(|offset| LevelRef { base, offset }));
        for &a in levels.as_flattened() {
            for position in all.iter() {
                let named = Position { level: a.at(position), ..position };
                assert_eq!(some.preimage(a).contains(position), some.contains(named));
                assert!(!some.contains(position) || !all.contains(named) || some.image(a).contains(named));
            }
            for &b in levels.as_flattened() {
                let apart = Positions::where_apart(a, b, 1);
                assert!(all.iter().all(|position| apart.contains(position) == (a.at(position) - b.at(position) == 1)));
            }
        }
    }
}
