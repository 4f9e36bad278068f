//! Lets the core read JavaScript's values in place.

use napi::{
    Env, JsValue, Unknown, ValueType,
    bindgen_prelude::{FromNapiValue, JsObjectValue, Object},
};
use pcn_core::model::{entry::Entry, json::Json};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Js<'a>(pub Unknown<'a>);

impl<'a> Js<'a> {
    /// Each conversion checks the type itself.
    fn convert<T: FromNapiValue>(&self) -> Option<T> {
        T::from_unknown(self.0).ok()
    }

    fn is(&self, expected: ValueType) -> bool {
        self.0.get_type().is_ok_and(|found| found == expected)
    }

    fn object(&self) -> Option<Object<'a>> {
        self.is(ValueType::Object).then(|| self.convert())?
    }

    pub fn present(self) -> Option<Self> {
        (!matches!(self.0.get_type(), Ok(ValueType::Undefined | ValueType::Null))).then_some(self)
    }

    /// Reads a list of Pi's session entries.
    pub fn entries(&self) -> Vec<Entry> {
        self.items().iter().map(Entry::read).collect()
    }
}

impl Json for Js<'_> {
    fn field(&self, name: &str) -> Option<Self> {
        Self(self.object()?.get_named_property_unchecked(name).ok()?).present()
    }

    fn keys(&self) -> Vec<String> {
        self.object().and_then(|object| Object::keys(&object).ok()).unwrap_or_default()
    }

    fn items(&self) -> Vec<Self> {
        let items = self.0.is_array().unwrap_or(false).then(|| self.convert::<Vec<Unknown>>()).flatten();
        items.into_iter().flatten().map(Self).collect()
    }

    fn string(&self) -> Option<String> {
        self.is(ValueType::String).then(|| self.convert())?
    }

    fn number(&self) -> Option<f64> {
        self.is(ValueType::Number).then(|| self.convert())?
    }

    fn boolean(&self) -> Option<bool> {
        self.is(ValueType::Boolean).then(|| self.convert())?
    }

    fn value(&self) -> Value {
        Env::from_raw(self.0.value().env).from_js_value(self.0).unwrap_or_default()
    }
}
