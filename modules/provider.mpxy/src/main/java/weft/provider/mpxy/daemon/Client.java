package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.provider.mpxy.channel.Channel;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;

/** One client: its channels, its command buffer and its share of the daemon's time. A fault closes it alone. */
final class Client implements ClientChannels.Watcher {
    private static final int ALIGNMENT = 64;
    private static final int MESSAGES_PER_TURN = 8;
    private static final int MOST_UNREAD_EVENTS = 4096;
    private static final int TURNS_PER_SWEEP = 8192;
    private static final int OPENING_SECONDS = 10;

    final int id;
    final ClientChannels channels;
    final Account account;
    final Holdings holdings;
    final Map<Integer, Connection> connections = new LinkedHashMap<>();
    final Inbox operations;
    final Inbox events;

    private final Daemon daemon;
    private final String name;
    private final Requests requests;
    private final int share;
    private final Repeater opening;
    private final Outbox answers = new Outbox(Channel.OPERATION);
    private final Outbox news = new Outbox(Channel.EVENT);
    private final ArrayDeque<Pair> active = new ArrayDeque<>();
    private final Consumer<Pair> activate = Pair::activate;
    private @Nullable MixOp previous;
    private AllowedUsers users = AllowedUsers.SAME;
    private int turns;
    private int chargedEvents;
    private boolean open;
    private boolean answerDue;
    private boolean heldBack;
    private boolean busy;
    private boolean closed;

    Client(Daemon daemon, int id, ClientChannels channels, Account account) {
        this.daemon = daemon;
        this.id = id;
        this.channels = channels;
        this.account = account;
        this.opening = new Repeater(daemon);
        this.name = "client " + id + " (" + channels.describe() + ")";
        this.share = daemon.config.get(Option.MCM_WR_MAX);
        MemorySegment commands = Arena.ofAuto().allocate(2L * Inbox.BYTES, ALIGNMENT);
        this.operations = new Inbox(Channel.OPERATION, commands.asSlice(0, Inbox.BYTES));
        this.events = new Inbox(Channel.EVENT, commands.asSlice(Inbox.BYTES, Inbox.BYTES));
        this.holdings = new Holdings(daemon, this);
        this.requests = new Requests(daemon, this);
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
    public void onReady(Channel channel, boolean hungUp) {
        Inbox inbox = channel == Channel.OPERATION ? operations : events;
        flush();
        try {
            for (int i = 0; i < MESSAGES_PER_TURN && !closed && mayRead() && readOne(inbox); i++) {}
            if (inbox.hasEnded() || (hungUp && !mayRead())) {
                onHungUp(inbox == operations ? events : operations);
            }
        } catch (IOException | RuntimeException e) {
            expel(inbox.operation() + " on the " + channel.name().toLowerCase(Locale.ROOT) + " channel", e);
        }
    }

    /** A client that dies ends both channels at once, and the other one may hold its last words. */
    private void onHungUp(Inbox other) {
        try {
            for (int i = 0; i < MESSAGES_PER_TURN && open && !closed && mayRead() && readOne(other); i++) {}
            other.requireNothingBegun();
            close();
        } catch (IOException | RuntimeException e) {
            expel(other.operation(), e);
        }
    }

    private boolean readOne(Inbox inbox) throws IOException {
        MixOp op = inbox.read(channels);
        if (op == null) {
            return false;
        }
        if (open == (op == MixOp.IA_OPEN)) {
            throw new ProtocolException("IA_OPEN comes first, and once");
        }
        if (open) {
            answerDue = op.answerBytes > 0;
            requests.serve(op, inbox);
        } else {
            users = readUsers(inbox.message()).chosenBy(channels.user());
            channels.open(Mix.answer(op, id));
            open = true;
            opening.cancel();
            daemon.count(Counter.IA_OPEN);
            daemon.log.debug(Log.INFO, () -> name + " has opened");
        }
        previous = op;
        inbox.clear();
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

    /** Whose programs on this host the client takes as peers. */
    AllowedUsers users() {
        return users;
    }

    private boolean mayRead() {
        return !answerDue && answers.size() == 0 && news.size() < MOST_UNREAD_EVENTS;
    }

    boolean takesRequests() {
        return news.size() < MOST_UNREAD_EVENTS;
    }

    void answer(ByteBuffer answer) {
        answerDue = false;
        answers.add(answer);
        flush();
    }

    void tell(MixEvent event) {
        news.add(event.encode());
        flush();
    }

    /** Never closes the client, since a connection may be in mid-step, and its last words may be unread. */
    void flush() {
        if (closed) {
            return;
        }
        try {
            answers.flush(channels);
            news.flush(channels);
        } catch (IOException e) {
            daemon.log.debug(Log.INFO, () -> "cannot write to " + name + ": " + e.getMessage());
        }
        chargeEvents(news.size());
        boolean behind = !mayRead() || news.size() > 0;
        try {
            if (behind || heldBack) {
                channels.want(Channel.OPERATION, mayRead(), answers.size() > 0);
                channels.want(Channel.EVENT, mayRead(), news.size() > 0);
            }
            heldBack = behind;
        } catch (IOException e) {
            daemon.after(0, () -> expel("watching its channels", e));
        }
    }

    private void chargeEvents(int unread) {
        if (unread != chargedEvents) {
            account.add(unread - chargedEvents, Cost.UNREAD_EVENT);
            chargedEvents = unread;
        }
    }

    @Override
    public void onBell(int bell) {
        holdings.pairs.forBell(bell, activate);
    }

    void onActive(Pair pair) {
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
                Pair pair = active.removeFirst();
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

    /** Leaves queue pairs to their bells: all that have no work, or only those that have had none for a while. */
    void parkPairs(boolean all) {
        for (int left = active.size(); left > 0; left--) {
            Pair pair = active.removeFirst();
            if (!pair.isClosed() && !pair.park(all)) {
                active.addLast(pair);
            }
        }
    }

    /** Whether it has active queue pairs. If not, the caller drops it from the busy ones. */
    boolean staysBusy() {
        busy = !active.isEmpty();
        return busy;
    }

    private void expel(String during, Exception cause) {
        if (!closed) {
            daemon.count(Counter.IA_ERR_PROTOCOL);
            daemon.log.error("closed " + name + " in " + during + ": "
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
        holdings.close();
        active.clear();
        channels.close();
        chargeEvents(0);
        account.refund(Cost.CLIENT);
        daemon.onClosed(this);
        daemon.count(Counter.IA_CLOSE);
        daemon.log.debug(Log.INFO, () -> name + " has closed");
        if (daemon.config.get(Option.MCM_COUNTERS) == 1) {
            daemon.log.warning("counters after " + name + ": " + daemon.counters());
        }
    }

    void list(List<Map<String, ?>> rows) {
        Map<String, Object> own = row(id, "client");
        own.put("process", channels.describe());
        holdings.describe(own);
        rows.add(own);
        holdings.listeners.values().forEach(listener -> listener.list(rows));
        connections.values().forEach(connection -> rows.add(connection.describe()));
    }

    static Map<String, Object> row(int id, String what) {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("client", (long) id);
        row.put("what", what);
        return row;
    }
}
