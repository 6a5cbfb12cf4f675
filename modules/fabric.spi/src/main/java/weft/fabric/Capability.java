package weft.fabric;

/** What a provider may offer beyond {@code MESSAGE} and {@code STREAM} endpoints, which all of them have. */
public enum Capability {
    /** {@link RemoteAccess#write} and {@link RemoteAccess#writeAndNotify}. */
    REMOTE_WRITE,
    /** {@link RemoteAccess#read}. */
    REMOTE_READ,
    /** {@link RemoteAccess#fetchAdd} and {@link RemoteAccess#compareAndSwap}. */
    ATOMICS,
    /** {@link ConnectionManager#bind}. */
    DATAGRAMS,
    /** {@link Fabric#createSharedReceives}. */
    SHARED_RECEIVES,
    /** {@link Endpoint#mappedWrites}. */
    MAPPED_WRITES
}
