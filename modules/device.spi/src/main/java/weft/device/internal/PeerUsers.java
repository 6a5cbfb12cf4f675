package weft.device.internal;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Fault;
import weft.device.PeerUser;
import weft.device.internal.SocketTable.Row;

/**
 * Finds the user at the other end of TCP connections. Where the kernel cannot be asked for one socket, all the questions
 * that are waiting share one reading of its whole table. Thread-safe.
 */
public final class PeerUsers {
    private static final PeerUser GONE = new PeerUser.Unknown(
            Fault.UNREACHABLE,
            "the peer hung up before its user could be checked; if this host translates its address, set users=any");

    private final BiConsumer<Long, Runnable> scheduler;
    private final Path directory;
    private final @Nullable SocketTable direct;
    private List<Question> waiting = new ArrayList<>();
    private long nextReading = System.nanoTime();

    private record Question(
            InetSocketAddress own, InetSocketAddress peer, boolean dialled, Consumer<PeerUser> onAnswer) {
        /** Returns null if the table does not show the peer. */
        @Nullable
        PeerUser answerFrom(SocketTable table) {
            Row row = table.connection(peer, own);
            // A connection that has not been accepted has no owner, and no row while the listener's queue is full.
            if (dialled && (row == null || row.awaitsAccept())) {
                row = table.listener(peer);
            }
            if (row == null) {
                return null;
            }
            return row.held() ? new PeerUser.Known(row.user()) : GONE; // A closed socket may show as root's.
        }
    }

    private static final class Installed {
        static final @Nullable SocketTable TABLE = ServiceLoader.load(
                        SocketTable.class, SocketTable.class.getClassLoader())
                .findFirst()
                .orElse(null);
    }

    /** The scheduler must run each task after the given nanoseconds, always on the same thread. */
    public PeerUsers(BiConsumer<Long, Runnable> scheduler) {
        this(scheduler, ProcSocketTable.DIRECTORY, Installed.TABLE);
    }

    PeerUsers(BiConsumer<Long, Runnable> scheduler, Path directory, @Nullable SocketTable direct) {
        this.scheduler = scheduler;
        this.directory = directory;
        this.direct = direct;
    }

    /**
     * Returns the answer, or null if {@code later} will get it on the scheduler's thread.
     *
     * @param dialled whether this end made the connection
     */
    public @Nullable PeerUser find(
            InetSocketAddress own, InetSocketAddress peer, boolean dialled, Consumer<PeerUser> later) {
        try {
            if (!isOnThisHost(own.getAddress(), peer.getAddress()) || Files.notExists(directory.resolve("tcp"))) {
                return new PeerUser.Elsewhere();
            }
        } catch (IOException e) {
            return failed(e);
        }
        Question question = new Question(own, peer, dialled, later);
        PeerUser answer = direct == null ? null : question.answerFrom(direct);
        if (answer == null) {
            enqueue(question);
        }
        return answer;
    }

    /** Unlike {@link Addresses#isLocal}, this must not take a lack of descriptors for another host. */
    private static boolean isOnThisHost(InetAddress own, InetAddress peer) throws IOException {
        return peer.isLoopbackAddress() || peer.equals(own) || NetworkInterface.getByInetAddress(peer) != null;
    }

    private synchronized void enqueue(Question question) {
        waiting.add(question);
        if (waiting.size() == 1) {
            scheduler.accept(Math.max(0, nextReading - System.nanoTime()), this::answerAll);
        }
    }

    private synchronized List<Question> takeWaiting() {
        List<Question> taken = waiting;
        waiting = new ArrayList<>();
        return taken;
    }

    private void answerAll() {
        List<Question> questions = takeWaiting();
        long start = System.nanoTime();
        try {
            // The kernel can skip a row when its neighbour is removed between two reads, so absence is confirmed.
            questions = answer(questions);
            questions = questions.isEmpty() ? questions : answer(questions);
            questions.forEach(question -> deliver(question, GONE));
        } catch (IOException e) {
            questions.forEach(question -> deliver(question, failed(e)));
        }
        rest(start);
    }

    /** Returns the questions whose peers the table did not show. */
    private List<Question> answer(List<Question> questions) throws IOException {
        Set<Integer> ports = new HashSet<>();
        questions.forEach(question -> ports.add(question.peer().getPort()));
        SocketTable table = new ProcSocketTable(directory, ports);
        List<Question> open = new ArrayList<>();
        for (Question question : questions) {
            PeerUser answer = question.answerFrom(table);
            if (answer == null) {
                open.add(question);
            } else {
                deliver(question, answer);
            }
        }
        return open;
    }

    private void deliver(Question question, PeerUser answer) {
        scheduler.accept(0L, () -> question.onAnswer().accept(answer));
    }

    /** A pause as long as the reading leaves the thread half of its time, and makes batches grow with the table. */
    private synchronized void rest(long start) {
        long now = System.nanoTime();
        nextReading = now + (now - start);
    }

    private static PeerUser failed(IOException cause) {
        boolean descriptors = String.valueOf(cause.getMessage()).contains("Too many open files");
        return new PeerUser.Unknown(
                descriptors ? Fault.NO_RESOURCES : Fault.DENIED,
                "cannot check the peer's user (" + cause.getMessage() + "); "
                        + (descriptors ? "raise the limit with ulimit -n" : "allow that, or set users=any"));
    }
}
