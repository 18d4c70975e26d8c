//! What the scheduler is told of a kernel: the `Sweep` and its `Touch`es in `support/stage.hpp`.

use exa_ir::analysis::Usage;
use exa_ir::ir::*;
use exa_ir::text::join;

use super::operands::{Operands, Pointer};

/// All reads, or all writes, through one pointer.
pub struct Footprint {
    pub access: Access,
    pub writes: bool,
    least: Offset,
    most: Offset,
}

/// Writes come first, so that a field's last footprint is a read if there is one.
pub fn footprints(usage: &Usage, program: &Program) -> Vec<Footprint> {
    let mut footprints: Vec<Footprint> = Vec::new();
    for touch in &usage.touches {
        let access = Access { offset: Offset::default(), ..touch.access };
        let reach: [(i64, i64); MAX_AXES] = std::array::from_fn(|axis| {
            let ((least, most), own) = (touch.offsets(axis, program.grid.coarsening), touch.access.offset[axis]);
            match access.scale {
                _ if axis >= program.grid.axes.len() => (0, 0),
                // Halving rounds down, and the axis of a transfer may keep its cells.
                Scale::Half => ((least - 1).min(own), most.max(own)),
                _ => (least, most),
            }
        });
        let (least, most) = (reach.map(|reach| reach.0), reach.map(|reach| reach.1));
        match footprints.iter_mut().find(|known| known.access == access && known.writes == touch.writes) {
            Some(known) => {
                known.least = std::array::from_fn(|axis| known.least[axis].min(least[axis]));
                known.most = std::array::from_fn(|axis| known.most[axis].max(most[axis]));
            }
            None => footprints.push(Footprint { access, writes: touch.writes, least, most }),
        }
    }
    footprints.sort_by_key(|footprint| !footprint.writes);
    footprints
}

impl Footprint {
    /// The pointer's name, and the members of the `Touch` after its first.
    pub fn touch(&self, sweep: &Sweep, operands: &Operands, program: &Program) -> (String, String) {
        let (pointer, bytes) = (operands.pointer(&self.access), program.fields[self.access.field].element.bytes());
        let (level, ring) =
            (self.access.level.offset - sweep.space.level.offset, pointer.ring.map_or(-1, |ring| ring as i64));
        let [least, most] = [self.least, self.most].map(|offset| join(&offset[..3], ", "));
        let Pointer { name, is_split, .. } = pointer;
        (name.clone(), format!("{bytes}, {}, {is_split}, {level}, {ring}, {{{least}}}, {{{most}}}", self.writes))
    }
}

/// The members of the `Sweep` from its order to whether it prefetches.
pub fn traits(plan: &Plan, usage: &Usage, operands: &Operands) -> String {
    let order = match (&plan.chain, &plan.threads) {
        (Ok(Order::Forward), _) => "kForward",
        (Ok(Order::Any), _) => "kAnyOrder",
        (_, Ok(())) => "kAlongRows",
        _ => "kSerial",
    };
    format!(
        "{order}, {}, {}, {}",
        plan.chain.is_ok() && !operands.lacks_rings,
        !usage.reductions.is_empty(),
        plan.prefetches
    )
}
