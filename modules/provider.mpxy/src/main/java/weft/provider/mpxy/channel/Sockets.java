package weft.provider.mpxy.channel;

import java.util.function.IntConsumer;
import weft.linux.Epoll;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.provider.mpxy.wire.Table;

/** The descriptors that the daemon's thread watches. Used under the daemon's lock, except for {@link #await}. */
public final class Sockets implements AutoCloseable {
    private final Epoll epoll = new Epoll();
    private final Table<IntConsumer> handlers = new Table<>();

    /** Creates an empty set. */
    public Sockets() throws SystemCallException {}

    /** Starts to watch a descriptor for input. Calls of the handler can be spurious. */
    public void watch(int descriptor, int events, IntConsumer handler) throws SystemCallException {
        epoll.add(descriptor, events, descriptor);
        handlers.put(descriptor + 1, handler);
    }

    /** Changes what a descriptor is watched for. */
    public void change(int descriptor, int events) throws SystemCallException {
        epoll.modify(descriptor, events, descriptor);
    }

    /** Closes a descriptor, if it is one, and stops watching it. */
    public void close(int descriptor) {
        if (handlers.get(descriptor + 1) != null) {
            handlers.remove(descriptor + 1);
            epoll.remove(descriptor);
        }
        Linux.close(descriptor);
    }

    /** See {@link Epoll#await}. */
    public int await(int millis) throws SystemCallException {
        return epoll.await(millis);
    }

    /** Calls the handlers of what the last wait found. */
    public void serve(int count) {
        for (int i = 0; i < count; i++) {
            IntConsumer handler = handlers.get((int) epoll.token(i) + 1);
            if (handler != null) {
                handler.accept(epoll.events(i));
            }
        }
    }

    @Override
    public void close() {
        epoll.close();
    }
}
