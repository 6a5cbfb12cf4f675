package weft.device.sim.world;

/** An object that its program must close. Its {@code toString} names it in traces and in lists of leaks. */
public interface SimResource {
    /** Does what the kernel would when the owning process dies. */
    default void onKilled() {}

    /** Frees native memory, when the resource or the whole simulation is closed. */
    default void free() {}
}
