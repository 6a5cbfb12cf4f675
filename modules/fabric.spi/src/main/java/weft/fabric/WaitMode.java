package weft.fabric;

/** How the waits on a {@link CompletionQueue} and its endpoints pass their time. */
public enum WaitMode {
    /** Spins while traffic is dense, for at most the setting {@code polling_time}, and otherwise sleeps. The default. */
    ADAPTIVE,
    /** Never sleeps or yields, whatever the settings say. Each waiting thread needs a core of its own. */
    SPIN,
    /** Never spins. */
    SLEEP
}
