package weft.provider.mpxy.channel;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.linux.Epoll;
import weft.linux.Linux;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;
import weft.provider.mpxy.wire.MixIdTable;

/** A client on Unix sockets: the one that it connected, and two pairs that the daemon makes for it. */
public final class UnixClientChannels implements ClientChannels {
    // The descriptor follows at most a socketful of doorbells. The limit stops a client from stalling the daemon.
    private static final int MOST_READS_FOR_A_WINDOW = 16;

    private final DaemonSockets sockets;
    private final UnixTransfer transfer = new UnixTransfer();
    private final int operations;
    private int events = -1;
    private int transmit = -1;
    private int window = -1;
    private @Nullable Watcher watcher;

    /** Takes over an accepted socket. */
    public UnixClientChannels(DaemonSockets sockets, int socket) {
        this.sockets = sockets;
        this.operations = socket;
    }

    @Override
    public String describe() {
        try {
            UnixSockets.Credentials peer = UnixSockets.peer(operations);
            return "pid " + peer.processId() + ", uid " + peer.userId();
        } catch (SystemCallException _) {
            return "an unknown process";
        }
    }

    @Override
    public int user() {
        try {
            return UnixSockets.peer(operations).userId();
        } catch (SystemCallException _) {
            return -1;
        }
    }

    @Override
    public void start(Watcher newWatcher) throws IOException {
        watcher = newWatcher;
        watch(MixChannel.OPERATION);
    }

    @Override
    public void open(ByteBuffer answer) throws IOException {
        int[] theirs = {-1, -1};
        try {
            int[] pair = UnixSockets.openPair(UnixSockets.Type.STREAM);
            events = pair[0];
            theirs[0] = pair[1];
            pair = UnixSockets.openPair(UnixSockets.Type.STREAM);
            transmit = pair[0];
            theirs[1] = pair[1];
            transfer.write(operations, answer, theirs);
        } finally {
            Linux.close(theirs[0]);
            Linux.close(theirs[1]);
        }
        watch(MixChannel.EVENT);
        sockets.watch(transmit, Epoll.READABLE, _ -> readTransmit());
    }

    private void watch(MixChannel channel) throws SystemCallException {
        sockets.watch(socket(channel), Epoll.READABLE, ready -> watcher().onReady(channel, (ready & Epoll.ENDED) != 0));
    }

    private boolean readTransmit() {
        int doorbell = transfer.readDoorbell(transmit);
        int descriptor = transfer.takeDescriptor();
        transfer.dropDescriptors();
        if (descriptor >= 0) {
            Linux.close(window);
            window = descriptor;
        }
        if (doorbell == UnixTransfer.END) {
            sockets.close(transmit); // The other channels tell whether the client has gone, and how.
            transmit = -1;
        } else if (doorbell != UnixTransfer.SILENCE) {
            watcher().onDoorbell(descriptor >= 0 ? MixIdTable.ANY : doorbell);
            return true;
        }
        return false;
    }

    @Override
    public int read(MixChannel channel, ByteBuffer target) throws IOException {
        int count = transfer.read(socket(channel), target);
        transfer.dropDescriptors();
        return count;
    }

    @Override
    public void write(MixChannel channel, ByteBuffer source) throws IOException {
        transfer.write(socket(channel), source);
    }

    @Override
    public void want(MixChannel channel, boolean readable, boolean writable) throws IOException {
        if (socket(channel) >= 0) {
            sockets.change(socket(channel), (readable ? Epoll.READABLE : 0) | (writable ? Epoll.WRITABLE : 0));
        }
    }

    @Override
    public MixWindow takeWindow(long size) throws IOException {
        findWindow();
        try {
            if (window < 0) {
                throw new IOException("no memory came with the request; the daemon may be out of descriptors");
            }
            SharedMemory.verify(window, size);
            return MixWindow.map(window, size);
        } finally {
            closeWindow();
        }
    }

    @Override
    public void dropWindow() {
        findWindow();
        closeWindow();
    }

    private void findWindow() {
        for (int reads = 0; window < 0 && reads < MOST_READS_FOR_A_WINDOW && readTransmit(); reads++) {}
    }

    private void closeWindow() {
        Linux.close(window);
        window = -1;
    }

    @Override
    public void ringDoorbell(int pair) {
        UnixSockets.sendByte(transmit, (byte) pair);
    }

    @Override
    public void close() {
        sockets.close(operations);
        sockets.close(events);
        sockets.close(transmit);
        events = -1;
        transmit = -1;
        closeWindow();
    }

    private int socket(MixChannel channel) {
        return channel == MixChannel.OPERATION ? operations : events;
    }

    private Watcher watcher() {
        return Objects.requireNonNull(watcher);
    }
}
