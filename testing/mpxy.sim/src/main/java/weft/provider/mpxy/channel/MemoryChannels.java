package weft.provider.mpxy.channel;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.provider.mpxy.wire.Mix;

/**
 * Both ends of a client's channels inside a simulation. What a client writes is served before the call returns, since
 * its one thread cannot wait for an answer; everything else goes through the hosts.
 */
public final class MemoryChannels {
    /** Where shared memory comes from. */
    public interface Memory {
        /** Allocates zeroed memory. */
        MixWindow allocate(long size) throws IOException;
    }

    private final Host daemonHost;
    private final Memory memory;
    private final Consumer<Runnable> underDaemonLock;
    private final Map<MixChannel, ArrayDeque<ByteBuffer>> toDaemon = new EnumMap<>(MixChannel.class);
    private final ArrayDeque<ByteBuffer> answers = new ArrayDeque<>();
    private final Set<MixChannel> reading = EnumSet.allOf(MixChannel.class);
    private ClientChannels.@Nullable Watcher daemon;
    private Consumer<Consumer<DaemonChannels.Watcher>> toClient = _ -> {};
    private @Nullable MixWindow window;
    private boolean daemonClosed;
    private boolean clientClosed;

    /** Creates the channels to a daemon that runs on this host. */
    public MemoryChannels(Host daemonHost, Memory memory, Consumer<Runnable> underDaemonLock) {
        this.underDaemonLock = underDaemonLock;
        this.daemonHost = daemonHost;
        this.memory = memory;
        for (MixChannel channel : MixChannel.values()) {
            toDaemon.put(channel, new ArrayDeque<>());
        }
    }

    /** The end for the daemon, which takes the client for this user's. */
    public ClientChannels daemonEnd(int user) {
        return new DaemonEnd(user);
    }

    /** The end for the client. */
    public DaemonChannels clientEnd() {
        return new ClientEnd();
    }

    private ArrayDeque<ByteBuffer> input(MixChannel channel) {
        return Objects.requireNonNull(toDaemon.get(channel));
    }

    private void serve(MixChannel channel) {
        while (daemon != null
                && !daemonClosed
                && reading.contains(channel)
                && (clientClosed || !input(channel).isEmpty())) {
            ClientChannels.Watcher watcher = daemon;
            underDaemonLock.accept(() -> watcher.onReady(channel, clientClosed));
        }
    }

    private static ByteBuffer copy(ByteBuffer source) {
        return Mix.allocate(source.remaining()).put(source).flip();
    }

    private static int move(ArrayDeque<ByteBuffer> from, ByteBuffer target) {
        int before = target.position();
        while (target.hasRemaining() && !from.isEmpty()) {
            ByteBuffer head = from.getFirst();
            int count = Math.min(head.remaining(), target.remaining());
            target.put(head.slice(head.position(), count));
            if (!head.position(head.position() + count).hasRemaining()) {
                from.removeFirst();
            }
        }
        return target.position() - before;
    }

    private final class DaemonEnd implements ClientChannels {
        private final int user;

        DaemonEnd(int user) {
            this.user = user;
        }

        @Override
        public int user() {
            return user;
        }

        @Override
        public String describe() {
            return "simulated";
        }

        @Override
        public void start(ClientChannels.Watcher watcher) {
            daemon = watcher;
        }

        @Override
        public void open(ByteBuffer answer) {
            write(MixChannel.OPERATION, answer);
        }

        @Override
        public int read(MixChannel channel, ByteBuffer target) {
            int count = move(input(channel), target);
            return count == 0 && clientClosed ? -1 : count;
        }

        @Override
        public void write(MixChannel channel, ByteBuffer source) {
            ByteBuffer message = copy(source);
            if (channel == MixChannel.OPERATION) {
                answers.add(message);
            } else {
                toClient.accept(client -> client.onEvent(message));
            }
        }

        @Override
        public void want(MixChannel channel, boolean readable, boolean writable) {
            if (!readable) {
                reading.remove(channel);
            } else if (reading.add(channel)) {
                daemonHost.execute(() -> serve(channel));
            }
        }

        @Override
        public MixWindow takeWindow(long size) throws IOException {
            MixWindow taken = window;
            if (taken == null || size <= 0 || taken.memory().byteSize() < size) {
                dropWindow();
                throw new IOException("no memory of that size came with the request");
            }
            window = null;
            return taken;
        }

        @Override
        public void dropWindow() {
            if (window != null) {
                window.release().run();
                window = null;
            }
        }

        @Override
        public void ringDoorbell(int pair) {
            toClient.accept(client -> client.onDoorbell(pair & 0xff));
        }

        @Override
        public void close() {
            daemonClosed = true;
            dropWindow();
            toClient.accept(DaemonChannels.Watcher::onEnd);
        }
    }

    private final class ClientEnd implements DaemonChannels {
        @Override
        public void start(Host host, DaemonChannels.Watcher watcher) {
            toClient = news -> host.execute(() -> news.accept(watcher));
        }

        @Override
        public void write(MixChannel channel, ByteBuffer source) throws IOException {
            requireDaemon();
            input(channel).add(copy(source));
            serve(channel);
        }

        @Override
        public void readAnswer(ByteBuffer target) throws IOException {
            move(answers, target);
            if (target.hasRemaining()) {
                requireDaemon();
                throw new IOException("it did not respond");
            }
        }

        @Override
        public MixWindow share(long size) throws IOException {
            requireDaemon();
            MixWindow whole = memory.allocate(size);
            int[] holders = {2};
            MixWindow shared = new MixWindow(whole.memory(), () -> {
                if (--holders[0] == 0) {
                    whole.release().run();
                }
            });
            if (window != null) {
                window.release().run(); // Its request was refused before the daemon looked for it.
            }
            window = shared;
            return shared;
        }

        @Override
        public void ringDoorbell(int pair) {
            daemonHost.execute(() -> underDaemonLock.accept(() -> {
                if (daemon != null && !daemonClosed) {
                    daemon.onDoorbell(pair & 0xff);
                }
            }));
        }

        @Override
        public void close() {
            clientClosed = true;
            toClient = _ -> {};
            serve(MixChannel.OPERATION);
        }

        private void requireDaemon() throws EOFException {
            if (daemonClosed) {
                throw new EOFException("it hung up");
            }
        }
    }
}
