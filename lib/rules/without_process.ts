// The `ignore` package asks Node's `process` for the system as it loads, and Deno then takes 20 ms to
// make that object. cleat gives it only forward slashes, so it need not know. A module that imports
// this one first, and calls `restoreProcess`, loads its other imports with no `process` in sight.
const original = Object.getOwnPropertyDescriptor(globalThis, "process")!;
Reflect.deleteProperty(globalThis, "process");

export function restoreProcess(): void {
  Object.defineProperty(globalThis, "process", original);
}
