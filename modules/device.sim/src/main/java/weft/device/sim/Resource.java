package weft.device.sim;

/** Something that must be closed. Its {@code toString} names it in traces and lists of leaks. */
interface Resource {
    /** Does what the kernel would when the owning process dies. */
    default void onKilled() {}
}
