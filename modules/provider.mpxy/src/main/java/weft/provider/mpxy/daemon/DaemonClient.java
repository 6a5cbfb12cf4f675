package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.connection.ClientConnections;
import weft.provider.mpxy.connection.McmManager;
import weft.provider.mpxy.queue.ClientResources;
import weft.provider.mpxy.queue.DaemonQueuePair;
import weft.provider.mpxy.quota.Account;
import weft.provider.mpxy.quota.Cost;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.runtime.DaemonLog;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.runtime.DaemonTimer;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;

/** One client: its channels, its command buffer and its share of the daemon's time. A fault closes it alone. */
final class DaemonClient implements ClientChannels.Watcher, ClientConnections.Events, DaemonQueuePair.Owner {
    private static final int ALIGNMENT = 64;
    private static final int MESSAGES_PER_TURN = 8;
    private static final int MOST_UNREAD_EVENTS = 4096;
    private static final int TURNS_PER_SWEEP = 8192;
    private static final int OPENING_SECONDS = 10;

    final MixReader operations;
    final MixReader events;

    private final int id;
    private final ClientChannels channels;
    private final Account account;
    private final ClientResources resources;
    private final Daemon daemon;
    private final DaemonRuntime runtime;
    private final McmManager manager;
    private final String name;

    private final int share;
    private final DaemonTimer opening;
    private final MixWriter unsentAnswers = new MixWriter(MixChannel.OPERATION);
    private final MixWriter unsentEvents = new MixWriter(MixChannel.EVENT);
    private final ArrayDeque<DaemonQueuePair> active = new ArrayDeque<>();

    private @Nullable MixOp previous;
    // Null until the client has sent IA_OPEN.
    private @Nullable MixRequests requests;

    private int turns;
    private int chargedEvents;

    private boolean answerDue;
    private boolean heldBack;
    private boolean busy;
    private boolean closed;

    DaemonClient(Daemon daemon, DaemonRuntime runtime, McmManager manager, ClientChannels channels, Account account) {
        this.daemon = daemon;
        this.runtime = runtime;
        this.manager = manager;
        this.id = runtime.nextId();
        this.channels = channels;
        this.account = account;
        this.opening = new DaemonTimer(runtime);
        this.name = "client " + id + " (" + channels.describe() + ")";
        this.share = runtime.config.get(Option.MCM_WR_MAX);
        MemorySegment commands = Arena.ofAuto().allocate(2L * MixReader.BYTES, ALIGNMENT);
        this.operations = new MixReader(MixChannel.OPERATION, commands.asSlice(0, MixReader.BYTES));
        this.events = new MixReader(MixChannel.EVENT, commands.asSlice(MixReader.BYTES, MixReader.BYTES));
        this.resources = new ClientResources(runtime, this, account, channels);
    }

    void start() {
        opening.after(
                TimeUnit.SECONDS.toNanos(OPENING_SECONDS),
                () -> expel("its start", new IOException("no IA_OPEN came within " + OPENING_SECONDS + " s")));
        try {
            channels.start(this);
        } catch (IOException e) {
            expel("its start", e);
        }
    }

    @Override
    public void onReady(MixChannel channel, boolean hungUp) {
        MixReader reader = channel == MixChannel.OPERATION ? operations : events;
        flush();
        try {
            for (int i = 0; i < MESSAGES_PER_TURN && !closed && mayRead() && readOne(reader); i++) {}
            if (reader.hasEnded() || (hungUp && !mayRead())) {
                onHungUp(reader == operations ? events : operations);
            }
        } catch (IOException | RuntimeException e) {
            expel(reader.operation() + " on the " + channel.name().toLowerCase(Locale.ROOT) + " channel", e);
        }
    }

    /** A dying client ends both channels at once, so the other channel may hold its last messages. */
    private void onHungUp(MixReader other) {
        try {
            for (int i = 0; i < MESSAGES_PER_TURN && requests != null && !closed && mayRead() && readOne(other); i++) {}
            other.requireNothingBegun();
            close();
        } catch (IOException | RuntimeException e) {
            expel(other.operation(), e);
        }
    }

    private boolean readOne(MixReader reader) throws IOException {
        MixOp op = reader.read(channels);
        if (op == null) {
            return false;
        }
        if ((requests != null) == (op == MixOp.IA_OPEN)) {
            throw new ProtocolException("IA_OPEN comes first, and once");
        }
        if (requests != null) {
            answerDue = op.answerBytes > 0;
            requests.serve(op, reader);
        } else {
            AllowedUsers users = readUsers(reader.message()).chosenBy(channels.user());
            channels.open(Mix.answer(op, id));
            ClientConnections connections = new ClientConnections(manager, id, account, users, this);
            requests = new MixRequests(this, runtime.config, manager.ports, resources, connections);
            opening.cancel();
            runtime.count(DaemonCounter.IA_OPEN);
            runtime.log.debug(DaemonLog.INFO, () -> name + " has opened");
        }
        previous = op;
        reader.clear();
        return true;
    }

    private static AllowedUsers readUsers(ByteBuffer opening) throws ProtocolException {
        String text = Mix.text(opening, Mix.HEADER, Mix.USERS_BYTES);
        try {
            return text.isEmpty() ? AllowedUsers.SAME : AllowedUsers.parse(text);
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("its list of users is malformed: " + e.getMessage());
        }
    }

    private boolean mayRead() {
        return !answerDue && unsentAnswers.size() == 0 && unsentEvents.size() < MOST_UNREAD_EVENTS;
    }

    @Override
    public boolean takesRequests() {
        return unsentEvents.size() < MOST_UNREAD_EVENTS;
    }

    void answer(ByteBuffer answer) {
        answerDue = false;
        unsentAnswers.add(answer);
        flush();
    }

    @Override
    public void tell(MixEvent event) {
        unsentEvents.add(event.encode());
        flush();
    }

    /** Never closes the client: a connection may be changing state, and the client's last messages may be unread. */
    void flush() {
        if (closed) {
            return;
        }
        try {
            unsentAnswers.flush(channels);
            unsentEvents.flush(channels);
        } catch (IOException e) {
            runtime.log.debug(DaemonLog.INFO, () -> "cannot write to " + name + ": " + e.getMessage());
        }
        chargeEvents(unsentEvents.size());
        boolean behind = !mayRead() || unsentEvents.size() > 0;
        try {
            if (behind || heldBack) {
                channels.want(MixChannel.OPERATION, mayRead(), unsentAnswers.size() > 0);
                channels.want(MixChannel.EVENT, mayRead(), unsentEvents.size() > 0);
            }
            heldBack = behind;
        } catch (IOException e) {
            runtime.after(0, () -> expel("watching its channels", e));
        }
    }

    private void chargeEvents(int unread) {
        if (unread != chargedEvents) {
            account.add(unread - chargedEvents, Cost.UNREAD_EVENT);
            chargedEvents = unread;
        }
    }

    @Override
    public void onDoorbell(int doorbell) {
        resources.onDoorbell(doorbell);
    }

    @Override
    public int id() {
        return id;
    }

    @Override
    public void onCompleted(DaemonQueuePair pair) {
        daemon.onCompleted(pair);
    }

    @Override
    public void ringDoorbell(int pair) {
        channels.ringDoorbell(pair);
    }

    @Override
    public void onActive(DaemonQueuePair pair) {
        active.addLast(pair);
        if (!busy) {
            busy = true;
            daemon.onBusy(this);
        }
    }

    /** Posts one share of the client's work, taking its queue pairs in turn. Returns 0 if there was none. */
    int serve() {
        int work = 0;
        try {
            for (int left = active.size(); left > 0 && work < share; left--) {
                DaemonQueuePair pair = active.removeFirst();
                if (!pair.isClosed()) {
                    active.addLast(pair);
                    work += pair.serve(share - work);
                }
            }
        } catch (IOException | RuntimeException e) {
            expel("a post", e);
        }
        if (++turns % TURNS_PER_SWEEP == 0 && active.size() > 1) {
            parkPairs(false);
        }
        return work;
    }

    /** Stops polling idle queue pairs until their doorbells ring. Unless {@code all}, recently busy pairs stay. */
    void parkPairs(boolean all) {
        for (int left = active.size(); left > 0; left--) {
            DaemonQueuePair pair = active.removeFirst();
            if (!pair.isClosed() && !pair.park(all)) {
                active.addLast(pair);
            }
        }
    }

    /** Whether the client has active queue pairs. If not, the caller must drop it from the busy list. */
    boolean staysBusy() {
        busy = !active.isEmpty();
        return busy;
    }

    private void expel(String during, Exception cause) {
        if (!closed) {
            runtime.count(DaemonCounter.IA_ERR_PROTOCOL);
            runtime.log.error("closed " + name + " in " + during + ": "
                    + (cause instanceof IOException ? cause.getMessage() : cause)
                    + (previous == null ? "; it had made no operation" : "; its previous operation was " + previous));
            close();
        }
        assert cause instanceof IOException : cause;
    }

    void close() {
        if (closed) {
            return;
        }
        closed = true;
        opening.cancel();
        if (requests != null) {
            requests.connections().close();
        }
        resources.close();
        active.clear();
        channels.close();
        chargeEvents(0);
        account.refund(Cost.CLIENT);
        daemon.onClosed(this);
        runtime.count(DaemonCounter.IA_CLOSE);
        runtime.log.debug(DaemonLog.INFO, () -> name + " has closed");
        if (runtime.config.get(Option.MCM_COUNTERS) == 1) {
            runtime.log.warning("counters after " + name + ": " + runtime.counters());
        }
    }

    void list(List<Map<String, ?>> rows) {
        Map<String, Object> own = ClientConnections.row(id, "client");
        own.put("process", channels.describe());
        resources.describe(own);
        rows.add(own);
        if (requests != null) {
            requests.connections().list(rows);
        }
    }
}
