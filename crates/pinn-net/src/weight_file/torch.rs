//! The zip archive that `torch.save` writes: one pickle, and a record for each tensor's storage.
//!
//! Candle's own reader passes over entries that it cannot read and trusts every size.

use std::io::{Cursor, Read};

use candle_core::DType;
use candle_core::pickle::Object;
use zip::ZipArchive;

use super::layers::{MAX_LAYERS, prefix_of, too_many_layers};
use super::{Array, Entry, cut_short, damaged, listed, pickle, widened};
use crate::NetError;

/// The first bytes of an archive.
pub const ZIP_START: &[u8] = b"PK\x03\x04";
/// Tensors may share their storage, so a file may describe more values than it has bytes, but
/// only this many more.
const SHARED_VALUES: usize = 1 << 22;

type Dict = [(Object, Object)];

/// The entries of the one `state_dict` in the archive.
pub fn state_dict(bytes: &[u8]) -> Result<Vec<Entry>, NetError> {
    let mut archive = Archive::open(bytes)?;
    let root = pickle::read(&archive.record("data.pkl")?)?;
    let dict = find_state_dict(&root)?;
    if dict.len() > 2 * MAX_LAYERS + 1 {
        return Err(too_many_layers());
    }
    let mut entries = Vec::new();
    // `_metadata` is an attribute of the dictionary, which holds each module's version.
    for (key, value) in dict.iter().filter(|(key, _)| text(key) != Some("_metadata")) {
        let name = text(key).unwrap_or("?").to_string();
        let tensor = View::of(value).map(|view| archive.gather(&name, &view)).transpose()?;
        entries.push(Entry { name, tensor });
    }
    Ok(entries)
}

fn text(object: &Object) -> Option<&str> {
    if let Object::Unicode(text) = object { Some(text) } else { None }
}

fn find_state_dict(root: &Object) -> Result<&Dict, NetError> {
    let mut found = Vec::new();
    collect_state_dicts(root, "", &mut found);
    match (&found[..], root) {
        ([(_, dict)], _) => Ok(dict),
        // The error will name its entries.
        ([], Object::Dict(dict)) if dict.iter().all(|(_, value)| View::of(value).is_some()) => {
            Ok(dict)
        }
        ([], _) => Err(damaged(
            "the file holds no state_dict, perhaps a whole module, which only Python can load; \
             save it with torch.save(model.state_dict(), FILE)",
        )),
        _ => Err(damaged(format!(
            "the file holds several networks, under {}; save the one to judge alone, with \
             torch.save(torch.load(FILE)[KEY], OTHER_FILE)",
            listed(found.iter().map(|(path, _)| format!("`{path}`")))
        ))),
    }
}

/// A checkpoint keeps its `state_dict` under some key, beside the optimizer's state and the like.
fn collect_state_dicts<'a>(object: &'a Object, key: &'a str, found: &mut Vec<(&'a str, &'a Dict)>) {
    let Object::Dict(dict) = object else { return };
    let is_weight = |(key, value): &(Object, Object)| {
        text(key).and_then(|name| prefix_of(name, "weight")).is_some() && call(value).is_some()
    };
    if dict.iter().any(is_weight) {
        return found.push((key, dict));
    }
    for (key, value) in dict {
        collect_state_dicts(value, text(key).unwrap_or("?"), found);
    }
}

/// The name of the function that rebuilds `object`, and its arguments.
fn call(object: &Object) -> Option<(&str, &[Object])> {
    let Object::Reduce { callable, args } = object else { return None };
    match (&**callable, &**args) {
        (Object::Class { class_name, .. }, Object::Tuple(args)) => Some((class_name, args)),
        _ => None,
    }
}

/// Where the values of a tensor lie. The offset and the strides count values.
struct View<'a> {
    storage: &'a str,
    dtype: DType,
    offset: usize,
    sizes: Vec<usize>,
    strides: Vec<usize>,
}

impl<'a> View<'a> {
    /// `None` unless `object` is a plain dense tensor of floats.
    fn of(object: &'a Object) -> Option<Self> {
        let (id, offset, sizes, strides) = match call(object)? {
            ("_rebuild_parameter" | "_rebuild_parameter_with_state", [tensor, ..]) => {
                return Self::of(tensor);
            }
            // A seventh argument would say that the values are to be negated.
            ("_rebuild_tensor_v2", [Object::PersistentLoad(id), offset, sizes, strides, _, _]) => {
                (&**id, offset, sizes, strides)
            }
            _ => return None,
        };
        let Object::Tuple(id) = id else { return None };
        let [_, Object::Class { class_name, .. }, Object::Unicode(storage), ..] = &id[..] else {
            return None;
        };
        let dtype = match class_name.as_str() {
            "HalfStorage" => DType::F16,
            "BFloat16Storage" => DType::BF16,
            "FloatStorage" => DType::F32,
            "DoubleStorage" => DType::F64,
            _ => return None,
        };
        let list = |object: &Object| Vec::<usize>::try_from(object.clone()).ok();
        let (sizes, strides) = (list(sizes)?, list(strides)?);
        let offset = offset.clone().try_into().ok()?;
        (sizes.len() == strides.len()).then_some(Self { storage, dtype, offset, sizes, strides })
    }

    /// Where in the storage the value lies that comes at `index` in row-major order.
    fn position(&self, mut index: usize) -> Option<usize> {
        let mut position = self.offset;
        for (size, stride) in self.sizes.iter().zip(&self.strides).rev() {
            position = position.checked_add((index % size).checked_mul(*stride)?)?;
            index /= size;
        }
        Some(position)
    }
}

struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// What every record's name starts with.
    folder: String,
    values_left: usize,
}

impl<'a> Archive<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, NetError> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(cut_short)?;
        let folder = zip
            .file_names()
            .flatten()
            .find_map(|name| Some(name.strip_suffix("data.pkl")?.to_string()))
            .ok_or_else(|| {
                damaged(
                    "this archive is not PyTorch's; write the file with \
                     torch.save(model.state_dict(), FILE)",
                )
            })?;
        let mut archive = Self { zip, folder, values_left: bytes.len() + SHARED_VALUES };
        if archive.record("byteorder").is_ok_and(|order| order != b"little") {
            return Err(damaged("the file is big-endian; save it as safetensors"));
        }
        Ok(archive)
    }

    fn record(&mut self, name: &str) -> Result<Vec<u8>, NetError> {
        let mut bytes = Vec::new();
        let mut record = self.zip.by_name(&format!("{}{name}", self.folder)).map_err(cut_short)?;
        record.read_to_end(&mut bytes).map_err(cut_short)?;
        Ok(bytes)
    }

    fn gather(&mut self, name: &str, view: &View) -> Result<Array, NetError> {
        let outside = || cut_short(format!("`{name}` is larger than its storage"));
        let count = view.sizes.iter().try_fold(1, |count: usize, &size| count.checked_mul(size));
        let count = count.filter(|&count| count <= self.values_left).ok_or_else(outside)?;
        self.values_left -= count;
        let storage = widened(&self.record(&format!("data/{}", view.storage))?, view.dtype)?;
        let values = (0..count).map(|index| storage.get(view.position(index)?).copied());
        let values = values.collect::<Option<_>>().ok_or_else(outside)?;
        Ok(Array { sizes: view.sizes.clone(), values })
    }
}
