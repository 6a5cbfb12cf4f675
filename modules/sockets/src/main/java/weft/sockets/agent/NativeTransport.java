package weft.sockets.agent;

import java.lang.StackWalker.StackFrame;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One copy of Netty's epoll or io_uring transport, whose sockets go round the JDK's. A program that asks whether the
 * transport is available is told that it is not, and so chooses NIO. The transport itself is left working, for a
 * program that insists on it. Thread-safe.
 */
final class NativeTransport {
    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    private static final ClassValue<NativeTransport> COPIES = new ClassValue<>() {
        @Override
        protected NativeTransport computeValue(Class<?> type) {
            return new NativeTransport(type);
        }
    };

    /** The first use decides, since event loops and channels that were chosen by different answers do not fit. */
    private enum State {
        UNUSED,
        HIDDEN,
        SHOWN
    }

    private final Class<?> type;
    private final String property;
    private final AtomicReference<State> state;

    private NativeTransport(Class<?> type) {
        this.type = type;
        // Shading renames Netty's properties as it does its packages.
        property = type.getName().replaceFirst("(incubator\\.)?channel\\.\\w+\\.\\w+$", "transport.noNative");
        state = new AtomicReference<>(System.getProperty(property) == null ? State.UNUSED : State.SHOWN);
    }

    /** The transport of an {@code Epoll} or {@code IoUring} class. */
    static NativeTransport of(Object type) {
        return COPIES.get((Class<?>) type);
    }

    /** Records that the program, or an event loop that it makes, demands the transport. */
    void onDemand() {
        state.compareAndSet(State.UNUSED, State.SHOWN);
    }

    /** Whether the code that is asking is to be told that the transport is not available. */
    boolean isHiddenFromCaller() {
        if (state.get() == State.SHOWN) {
            return false;
        }
        Optional<StackFrame> caller = STACK.walk(frames -> frames.dropWhile(frame -> frame.getDeclaringClass() != type)
                .skip(1)
                .findFirst());
        if (caller.isEmpty()
                || caller.get().getDeclaringClass().getPackageName().equals(type.getPackageName())) {
            return false;
        }
        if (GuardCalls.isGuard(caller.get())) {
            onDemand();
            return false;
        }
        if (state.compareAndSet(State.UNUSED, State.HIDDEN)) {
            ClassPatcher.router().journal().note(reasonForHiding());
        }
        return state.get() == State.HIDDEN;
    }

    String reasonForHiding() {
        return type.getName() + " is hidden from the program, so that its sockets" + " can use Weft; -D" + property
                + "=false shows it";
    }
}
