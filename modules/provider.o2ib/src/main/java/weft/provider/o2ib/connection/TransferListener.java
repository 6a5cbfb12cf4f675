package weft.provider.o2ib.connection;

/** Is told exactly once how a transfer ended. */
@FunctionalInterface
public interface TransferListener {
    /** The status of a transfer whose connection was closed: minus Linux's ECONNABORTED. */
    int ABORTED = -103;

    TransferListener IGNORED = (_, _) -> {};

    /**
     * Called when the transfer's buffer is free again. The listener may start transfers, but must not close the
     * connection.
     *
     * @param status the bytes that were moved, or minus a Linux errno
     */
    void onDone(long tag, int status);
}
