package weft.rpc;

import java.lang.foreign.MemorySegment;

/** Chooses the memory that a request's payload lands in, before its handler runs. */
@FunctionalInterface
public interface PayloadPlacement {
    /**
     * Returns writable memory of at least the request's {@linkplain Request#size size}. It runs on the server's thread,
     * and must not block. If the call ends before all of its payload has arrived, the handler never runs, and only
     * {@link Request#onRelease} says so. An exception refuses the call, as {@link RpcException.Kind#HANDLER_FAILED}.
     */
    MemorySegment place(Request request) throws Exception;
}
