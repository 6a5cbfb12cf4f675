package weft.provider.o2ib.connection;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import weft.device.Adapter;
import weft.device.ConnectionId;
import weft.device.Post;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.WorkHandler;

/** A queue pair whose peer is the test: it records what is posted, and completes or refuses posts on command. */
public final class ScriptedPair {
    public final List<byte[]> sent = new ArrayList<>();
    /** Each remote write, as {@code length@address}. */
    final List<String> writes = new ArrayList<>();

    boolean refusing;
    boolean holdingCompletions;
    public boolean closed;

    private record Receive(long id, MemorySegment buffer) {}

    private final ArrayDeque<Receive> receives = new ArrayDeque<>();
    private WorkHandler handler;
    private long lastSignalled;
    private long lastReported;

    /** An identifier on a real adapter, whose pair this is. */
    public ConnectionId identifier(Adapter adapter, byte[] request) {
        return Stubs.of(ConnectionId.class, (method, arguments) -> switch (method) {
            case "adapter" -> adapter;
            case "requestData" -> request;
            case "createPair" -> {
                handler = ((QueuePairConfig) arguments[1]).handler();
                yield Stubs.of(ReliablePair.class, this::call);
            }
            default -> null;
        });
    }

    private Object call(String method, Object[] arguments) {
        return switch (method) {
            case "inlineLimit" -> 0;
            case "close" -> {
                closed = true;
                yield null;
            }
            case "receive" -> receives.add(new Receive((long) arguments[0], buffer(arguments)));
            case "send" -> post(arguments, 5) && sent.add(buffer(arguments).toArray(ValueLayout.JAVA_BYTE));
            case "write" ->
                post(arguments, 7) && writes.add(arguments[3] + "@" + Long.toHexString((long) arguments[5]));
            default -> null;
        };
    }

    private boolean post(Object[] arguments, int flags) {
        if (!refusing && ((int) arguments[flags] & Post.SIGNALLED) != 0) {
            lastSignalled = (long) arguments[0];
        }
        return !refusing;
    }

    private static MemorySegment buffer(Object[] arguments) {
        return ((MemorySegment) arguments[1]).asSlice((long) arguments[2], (int) arguments[3]);
    }

    public void deliver(byte[] message) {
        Receive receive = receives.remove();
        receive.buffer.copyFrom(MemorySegment.ofArray(message));
        handler.onReceived(receive.id, message.length);
    }

    /** Reports the posts as done, unless that is being held, and returns whether there were any. */
    public boolean complete() {
        if (holdingCompletions || lastReported == lastSignalled) {
            return false;
        }
        lastReported = lastSignalled;
        handler.onSent(lastReported);
        return true;
    }
}
