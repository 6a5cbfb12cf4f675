package weft.rpc;

import java.lang.foreign.MemorySegment;

/** Answers the calls to one name. */
@FunctionalInterface
public interface Handler {
    /**
     * Returns the reply, which must stay readable from any thread, and unchanged, until the request is {@linkplain
     * Request#onRelease released}. {@link MemorySegment#NULL} is an empty reply. An exception reaches the caller as
     * {@link RpcException.Kind#HANDLER_FAILED}, with its class and message as text.
     */
    MemorySegment handle(Request request) throws Exception;
}
