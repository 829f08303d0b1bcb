//! Candle's pickle machine, which runs no code, stepped under guard.
//!
//! Left to itself it allocates whatever length a string claims, overflows on long integers, copies
//! shared objects without limit, and builds objects too deep to drop.

use candle_core::pickle::{Object, OpCode, Stack};

use super::damaged;
use crate::NetError;

/// The first byte of a pickle.
pub const START: u8 = OpCode::Proto as u8;
const MAX_DEPTH: usize = 100;
/// The most objects that are made or copied.
const MAX_OBJECTS: usize = 2_000_000;

/// The object that `bytes` hold.
pub fn read(bytes: &[u8]) -> Result<Object, NetError> {
    read_within_limits(bytes).ok_or_else(|| {
        damaged(
            "the file is damaged, or holds too much besides the weights; save them alone, with \
             torch.save(model.state_dict(), FILE) and the default pickle protocol",
        )
    })
}

fn read_within_limits(mut rest: &[u8]) -> Option<Object> {
    // `depths` bounds the nesting of each object on the stack.
    let (mut stack, mut depths, mut objects) = (Stack::empty(), Vec::new(), 0);
    loop {
        let op = OpCode::try_from(*rest.first()?).ok()?;
        step(&mut stack, &op, &mut rest)?;
        let (top, place) = (stack.stack().last(), stack.stack().len().saturating_sub(1));
        match op {
            OpCode::Stop => return stack.finalize().ok(),
            OpCode::Proto => {}
            OpCode::BinPut | OpCode::LongBinPut => objects += measure(top?).0,
            OpCode::BinGet | OpCode::LongBinGet => {
                let (count, depth) = measure(top?);
                objects += count;
                depths.push(depth);
            }
            _ => {
                let fills = matches!(
                    op,
                    OpCode::Append | OpCode::Appends | OpCode::SetItem | OpCode::SetItems
                );
                let mut parts = depths.split_off(place).into_iter();
                let container = if fills { parts.next()? } else { 0 };
                depths.push(container.max(1 + parts.max().unwrap_or(0)));
                objects += 1;
            }
        }
        if objects > MAX_OBJECTS || depths.last() > Some(&MAX_DEPTH) {
            return None;
        }
    }
}

fn step(stack: &mut Stack, op: &OpCode, rest: &mut &[u8]) -> Option<()> {
    match op {
        OpCode::BinUnicode => {
            let (length, text) = rest[1..].split_first_chunk()?;
            text.get(..u32::from_le_bytes(*length) as usize)?;
        }
        // Such as the state of a random generator. No tensor needs one.
        OpCode::Long1 if *rest.get(1)? > 8 => {
            *rest = rest.get(2 + usize::from(rest[1])..)?;
            return stack.read(&mut &[OpCode::None as u8][..]).ok().map(drop);
        }
        _ => {}
    }
    stack.read(rest).ok().map(drop)
}

/// The size of `object`, counted in objects, and its depth.
fn measure(object: &Object) -> (usize, usize) {
    let text = |length: usize| (1 + length / size_of::<Object>(), 1);
    let holding = |parts: &mut dyn Iterator<Item = &Object>| {
        parts.map(measure).fold((1, 1), |all, part| (all.0 + part.0, all.1.max(part.1 + 1)))
    };
    match object {
        Object::Unicode(string) => text(string.len()),
        Object::Class { module_name, class_name } => text(module_name.len() + class_name.len()),
        Object::Tuple(items) | Object::List(items) => holding(&mut items.iter()),
        Object::Dict(pairs) => holding(&mut pairs.iter().flat_map(|(key, value)| [key, value])),
        Object::Reduce { callable, args } | Object::Build { callable, args } => {
            holding(&mut [&**callable, &**args].into_iter())
        }
        Object::PersistentLoad(id) => holding(&mut std::iter::once(&**id)),
        _ => (1, 1),
    }
}
