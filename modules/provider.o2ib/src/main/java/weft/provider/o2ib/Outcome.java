package weft.provider.o2ib;

/** Who is told, once, how a transfer ended. */
@FunctionalInterface
interface Outcome {
    /** The status of a transfer whose connection was closed: minus Linux's ECONNABORTED. */
    int ABORTED = -103;

    Outcome IGNORED = (_, _) -> {};

    /**
     * The transfer's buffer is free again. This may start other transfers, and must not close the connection.
     *
     * @param status the bytes that were moved, or minus a Linux errno
     */
    void onDone(long tag, int status);
}
