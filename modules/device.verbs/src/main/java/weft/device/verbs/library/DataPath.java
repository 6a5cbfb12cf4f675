package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import weft.device.verbs.generated.ibv_context;
import weft.device.verbs.generated.ibv_context_ops;
import weft.linux.CLibrary;

/**
 * Posting and polling. In C these are inline functions, so the library exports no symbols for them: they go through the
 * driver's function table. Pointers are plain numbers, so that a call allocates nothing. Calls that stay in user space are
 * linked as critical, which saves the thread's transition.
 */
public record DataPath(
        MemorySegment postSend,
        MemorySegment postReceive,
        MemorySegment postShared,
        MemorySegment poll,
        MemorySegment notifier) {
    static final FunctionDescriptor POST_SIGNATURE = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    static final FunctionDescriptor POLL_SIGNATURE = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_LONG);

    private static final MethodHandle POST = link(POST_SIGNATURE);
    private static final MethodHandle POLL = link(POLL_SIGNATURE);

    public static DataPath of(MemorySegment context) {
        MemorySegment table = ibv_context.ops(context);
        return new DataPath(
                ibv_context_ops.post_send(table),
                ibv_context_ops.post_recv(table),
                ibv_context_ops.post_srq_recv(table),
                ibv_context_ops.poll_cq(table),
                ibv_context_ops.req_notify_cq(table));
    }

    /** Calls one of the three posting functions, and returns 0 or an error number. */
    public static int post(MemorySegment function, long queue, long requests, long refused) {
        try {
            return (int) POST.invokeExact(function, queue, requests, refused);
        } catch (Throwable e) {
            throw CLibrary.unchecked(e);
        }
    }

    /** As {@link #post}, for a driver that enters the kernel, where a critical call would hold up the JVM's safepoints. */
    public static int postThroughKernel(MemorySegment function, long queue, long requests, long refused) {
        try {
            return (int) ThroughKernel.POST.invokeExact(function, queue, requests, refused);
        } catch (Throwable e) {
            throw CLibrary.unchecked(e);
        }
    }

    /** Returns the number of completions stored, or a negative number. */
    public int poll(long queue, int limit, long completions) {
        try {
            return (int) POLL.invokeExact(poll, queue, limit, completions);
        } catch (Throwable e) {
            throw CLibrary.unchecked(e);
        }
    }

    /** Asks for an event at the next completion, and returns 0 or an error number. */
    public int requestEvent(MemorySegment queue) {
        return ibv_context_ops.req_notify_cq.invoke(notifier, queue, 0);
    }

    private static MethodHandle link(FunctionDescriptor descriptor) {
        return Linker.nativeLinker().downcallHandle(descriptor, Linker.Option.critical(false));
    }

    private static final class ThroughKernel {
        static final MethodHandle POST = Linker.nativeLinker().downcallHandle(POST_SIGNATURE);
    }
}
