package weft.fabric;

/** How an operation ended. */
public enum CompletionKind {
    /** A send's buffer may be used again. */
    SENT,
    /** A receive holds {@link Completions#length} bytes. */
    RECEIVED,
    /** A receive holds nothing, because the peer has finished in order and everything has been received. */
    END,
    /**
     * A receive holds nothing, because the peer wrote {@link Completions#length} bytes to a region and sent
     * {@link Completions#value}.
     */
    NOTIFIED,
    /** A remote write's buffer may be used again. */
    WRITTEN,
    /** A remote read's buffer holds the bytes. */
    READ,
    /** An atomic operation found {@link Completions#value}. */
    ATOMIC,
    /** The operation failed with {@link Completions#failure}. */
    FAILED
}
