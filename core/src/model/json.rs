//! Reading Pi's objects where they lie: in JavaScript's heap, or in a parsed line of a session file.
//!
//! Deserialising an entry whole would copy its images and its tools' details on every model call. Pi also does not
//! validate a session file, so a field of the wrong type must read as absent, and not fail the entry.

use serde_json::Value;

/// A value of JSON's shape. Each method gives nothing where the value is of another type.
pub trait Json: Sized {
    /// An object's field, unless it is missing or null.
    fn field(&self, name: &str) -> Option<Self>;
    fn keys(&self) -> Vec<String>;
    fn items(&self) -> Vec<Self>;
    fn string(&self) -> Option<String>;
    fn number(&self) -> Option<f64>;
    fn boolean(&self) -> Option<bool>;
    /// A copy of all of it.
    fn value(&self) -> Value;

    fn string_at(&self, name: &str) -> String {
        self.field(name).and_then(|field| field.string()).unwrap_or_default()
    }

    fn number_at(&self, name: &str) -> f64 {
        self.field(name).and_then(|field| field.number()).filter(|number| number.is_finite()).unwrap_or(0.0)
    }

    /// A count of tokens, small enough that a few can be added up.
    fn count_at(&self, name: &str) -> u32 {
        (self.number_at(name).round() as u32).min(1 << 30)
    }

    fn is_true_at(&self, name: &str) -> bool {
        self.field(name).and_then(|field| field.boolean()) == Some(true)
    }

    fn items_at(&self, name: &str) -> Vec<Self> {
        self.field(name).map(|field| field.items()).unwrap_or_default()
    }

    fn value_at(&self, name: &str) -> Value {
        self.field(name).map(|field| field.value()).unwrap_or_default()
    }
}

impl Json for &Value {
    fn field(&self, name: &str) -> Option<Self> {
        self.get(name).filter(|field| !field.is_null())
    }

    fn keys(&self) -> Vec<String> {
        self.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect()
    }

    fn items(&self) -> Vec<Self> {
        self.as_array().into_iter().flatten().collect()
    }

    fn string(&self) -> Option<String> {
        self.as_str().map(str::to_owned)
    }

    fn number(&self) -> Option<f64> {
        self.as_f64()
    }

    fn boolean(&self) -> Option<bool> {
        self.as_bool()
    }

    fn value(&self) -> Value {
        (*self).clone()
    }
}
