import { deepEqual, equal, match, notEqual, ok } from "../support/assert.js";
import * as fc from "fast-check";
import { ProviderSessionId } from "../../mod.ts";

const id = (value) => new ProviderSessionId(value);

Deno.test("a store key is the id as one inert path segment", () => {
  for (
    const [value, key] of [
      ["01Bv2gJsfAoYrXnpfC9uJ4uv", "01Bv2gJsfAoYrXnpfC9uJ4uv"],
      ["01Bv2gJsf", "01Bv2gJsf"],
      ["../../etc/passwd", ".._.._etc_passwd"],
      ["../etc/passwd", ".._etc_passwd"],
      ["a/b", "a_b"],
      ["..", "_.."],
      [".", "_."],
      ["é", "__"],
      ["a😀", "a____"],
    ]
  ) equal(id(value).storeKey, key);
});

Deno.test("a blank id is the hand episode's", () => {
  for (const hand of [ProviderSessionId.hand(), id(""), id("   "), id(" \t ")]) {
    ok(hand.isHand);
    equal(hand.storeKey, "hand");
  }
  ok(!id("01Bv2gJsf").isHand);
  ok(!id("hand").isHand);
});

Deno.test("the value stays as it was sent", () => {
  equal(id("01Bv2gJsf").value, "01Bv2gJsf");
  equal(id("a/b").value, "a/b");
  notEqual(id("a/b").value, id("a/b").storeKey);
});

Deno.test("ids compare, sort and serialise by value", () => {
  ok(id("a").equals(id("a")));
  ok(!id("a/b").equals(id("a_b")));
  const sorted = ["😀", "b", "\uffff", "B", "ab", "a"].map(id).sort(ProviderSessionId.compare);
  deepEqual(sorted.map(String), ["B", "a", "ab", "b", "\uffff", "😀"]);
  equal(JSON.stringify({ id: id("a/b") }), '{"id":"a/b"}');
});

Deno.test("no id has a key that leaves its folder", () => {
  const value = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom(".", "/") }),
  );
  fc.assert(fc.property(value, (text) => match(id(text).storeKey, /^(?!\.+$)[\w.-]+$/)), {
    seed: 1,
  });
});
