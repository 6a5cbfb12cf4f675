package weft.device.shm.queue;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceWait;
import weft.device.Host;
import weft.device.ProcessBarrier;
import weft.device.WorkQueue;
import weft.device.shm.ring.ShmChannel;

/**
 * A work queue. It polls the members that were busy lately and parks the others, so that idle members cost nothing. It
 * has no descriptor. Other threads never take its lock, but {@linkplain #requestPoll request a poll} instead.
 */
public final class ShmWorkQueue implements WorkQueue, DeviceWait {
    /** A member is parked after it has been idle for between one and two intervals, which last at least this long. */
    private static final long SWEEP_NANOS = 2_000_000;

    // An interval also lasts for this many events, or this long, for each active member. Members that take turns
    // are then not parked, even if the program stalls for a moment.
    private static final int EVENTS_PER_MEMBER = 8;
    private static final long NANOS_PER_MEMBER = 250_000;

    private static final int VISITS_PER_CLOCK = 4096;

    /** A poll that has found work returns after this many idle members in a row, and the next goes on from there. */
    private static final int IDLE_VISITS_AFTER_WORK = 8;

    private static final int VISITS_PER_GUESS = 4;

    public final Lock lock;

    private final Host host;
    private final Runnable wakeUp;
    private final List<Pollable> retired = new ArrayList<>();
    private Pollable[] active = new Pollable[1];
    private int activeCount;
    private int lastBusy;
    private int expected;
    private int next;
    private int visits;
    private long events;
    private long lastSweep = System.nanoTime();
    private boolean polling;
    private boolean membersArmed;

    // Guarded by this object's monitor.
    private final ArrayDeque<Pollable> requested = new ArrayDeque<>(1);
    private volatile boolean anyRequested;
    private volatile boolean armed;
    private volatile boolean blocked;
    private @Nullable ShmChannel blockedOn;
    private int blockedValue;
    private long wakeUpNanos;

    public ShmWorkQueue(Host host, Lock lock, Runnable wakeUp) {
        this.host = host;
        this.lock = lock;
        this.wakeUp = wakeUp;
    }

    @Override
    public int poll() {
        if (anyRequested) {
            admitRequested();
        }
        int done;
        polling = true;
        try {
            // A lone member is never parked, so it needs no book-keeping.
            done = activeCount == 1 ? active[0].poll() : pollEach();
        } finally {
            polling = false;
        }
        while (!retired.isEmpty()) {
            retire(retired.removeLast());
        }
        if (visits >= VISITS_PER_CLOCK) {
            parkIdleMembers();
        }
        return done;
    }

    /**
     * Visits the members in turn, and in between the one that followed the last busy member the time before. Traffic that
     * repeats a pattern is then found at once, however many members there are.
     */
    private int pollEach() {
        if (membersArmed && !isAsleep()) {
            disarmMembers();
        }
        int done = 0;
        int count = activeCount;
        int i = next;
        int visited = 0;
        for (int end = count; visited < end; visited++, i++) {
            if (done == 0 && visited % VISITS_PER_GUESS == 0 && count > VISITS_PER_GUESS) {
                done = visit(expected < count ? expected : 0);
                end = done > 0 ? visited + 1 : end;
            }
            i = i < count ? i : 0;
            int work = visit(i);
            if (work != 0) {
                done += work;
                end = Math.min(count, visited + 1 + IDLE_VISITS_AFTER_WORK);
            }
        }
        next = i;
        visits += visited;
        return done;
    }

    private int visit(int index) {
        Pollable member = active[index];
        int work = member.poll();
        if (work != 0) {
            member.busy = true;
            active[lastBusy < activeCount ? lastBusy : index].successor = index;
            lastBusy = index;
            expected = member.successor;
            events++;
        }
        return work;
    }

    @Override
    public void beforeWait() {
        if (activeCount == 1) {
            active[0].beforeWait();
        }
    }

    @Override
    public boolean arm() {
        if (!armMembers(null)) {
            return false;
        }
        synchronized (this) {
            if (anyRequested) {
                return false;
            }
            armed = true;
            return true;
        }
    }

    /**
     * Prepares to sleep on the futex of the member that is expected to be busy next. The others wake us through the device's thread.
     */
    @Override
    public @Nullable DeviceWait prepareWait() {
        if (blocked || activeCount == 0) {
            return null;
        }
        Pollable likeliest = active[expected < activeCount ? expected : 0];
        ShmChannel channel = likeliest.channel();
        if (channel == null) {
            return null;
        }
        likeliest.busy = true;
        if (armMembers(likeliest)) {
            synchronized (this) {
                if (!anyRequested) {
                    armed = false;
                    blockedOn = channel;
                    blockedValue = armedValue(likeliest, ShmChannel.WAKE_FUTEX);
                    blocked = true;
                    return this;
                }
            }
        }
        if (armed) {
            ShmChannel.fence(setArmed(likeliest, ShmChannel.WAKE_SOCKET));
        } else {
            channel.disarm();
        }
        return null;
    }

    @Override
    public void await(long nanos) {
        if (blocked) {
            wakeUpNanos = Objects.requireNonNull(blockedOn).sleep(blockedValue, nanos);
            blocked = false;
        }
    }

    @Override
    public long wakeUpNanos() {
        return wakeUpNanos;
    }

    @Override
    public ProcessBarrier barrier() {
        return KernelBarrier.INSTANCE;
    }

    @Override
    public synchronized void wakeUp() {
        if (blocked) {
            Objects.requireNonNull(blockedOn).interruptSleep(blockedValue);
        }
    }

    @Override
    public void close() {
        armed = false;
        wakeUp();
    }

    /** Whether the queue's owner is armed or blocked, and so expects to be woken. */
    public boolean isAsleep() {
        return armed || blocked;
    }

    /**
     * Wakes a blocked thread that would miss the peer consuming entries which another thread has posted since it
     * blocked.
     */
    public void onWaiting(ShmChannel channel) {
        if (blocked && !(channel.equals(blockedOn) && (blockedValue & ShmChannel.WAITING) != 0)) {
            wakeUp();
        }
    }

    void requestPoll(Pollable member) {
        boolean wake;
        synchronized (this) {
            if (!member.pollRequested) {
                member.pollRequested = true;
                requested.add(member);
            }
            anyRequested = true;
            wake = armed;
            armed = false;
            wakeUp();
        }
        if (wake) {
            wakeUp.run();
        }
    }

    void activate(Pollable member) {
        if (member.closed) {
            return;
        }
        if (activeCount == active.length) {
            active = Arrays.copyOf(active, 2 * activeCount);
        }
        member.busy = true;
        member.index = activeCount;
        active[activeCount++] = member;
        ShmChannel channel = member.channel();
        if (channel != null && !isAsleep()) {
            channel.disarm();
        }
    }

    /** Removes a closed member. Inside a poll the member's code may still be on the stack, so unmapping is put off. */
    public void retire(Pollable member) {
        if (polling) {
            retired.add(member);
            return;
        }
        if (!member.isParked()) {
            remove(member);
        }
        wakeUp(); // Nobody could wake a thread that sleeps on an unmapped channel.
        member.release();
    }

    /** Asks a member's peer for a doorbell. Returns false if there is work already. */
    public boolean armMember(Pollable member) {
        ShmChannel.fence(setArmed(member, ShmChannel.WAKE_SOCKET));
        return !member.hasWork();
    }

    private boolean armMembers(@Nullable Pollable sleeper) {
        if (anyRequested || anyHasWork()) {
            return false;
        }
        if (activeCount > 1 && !polling) {
            parkIdleMembers();
        }
        boolean anyWasAwake = false;
        for (int i = 0; i < activeCount; i++) {
            anyWasAwake |=
                    setArmed(active[i], active[i].equals(sleeper) ? ShmChannel.WAKE_FUTEX : ShmChannel.WAKE_SOCKET);
        }
        membersArmed = true;
        ShmChannel.fence(anyWasAwake);
        return !anyHasWork();
    }

    /** Otherwise one sleep would cost a doorbell for each member, and each doorbell takes a core from the traffic. */
    private void disarmMembers() {
        membersArmed = false;
        for (int i = 0; i < activeCount; i++) {
            ShmChannel channel = active[i].channel();
            if (channel != null) {
                channel.disarm();
            }
        }
    }

    private boolean anyHasWork() {
        for (int i = 0; i < activeCount; i++) {
            if (active[i].hasWork()) {
                return true;
            }
        }
        return false;
    }

    /** See {@link ShmChannel#arm}. */
    private boolean setArmed(Pollable member, int how) {
        member.publishReadPosition();
        ShmChannel channel = member.channel();
        boolean wasAwake = channel != null && channel.arm(armedValue(member, how));
        if (wasAwake) {
            member.lookAgainLater(host);
        }
        return wasAwake;
    }

    private static int armedValue(Pollable member, int how) {
        return member.isWaiting() ? how | ShmChannel.WAITING : how;
    }

    private void admitRequested() {
        for (Pollable member = nextRequested(); member != null; member = anyRequested ? nextRequested() : null) {
            if (!member.closed) {
                member.onPollRequested();
                member.activate();
            }
        }
    }

    private synchronized @Nullable Pollable nextRequested() {
        Pollable member = requested.poll();
        anyRequested = !requested.isEmpty();
        if (member != null) {
            member.pollRequested = false;
        }
        return member;
    }

    /** Leaves at least one member active, because a lone member is cheaper to poll than to wake. */
    private void parkIdleMembers() {
        visits = 0;
        long now = System.nanoTime();
        boolean quiet = now - lastSweep >= NANOS_PER_MEMBER * activeCount;
        if (now - lastSweep < SWEEP_NANOS || (!quiet && events < (long) EVENTS_PER_MEMBER * activeCount)) {
            return;
        }
        events = 0;
        lastSweep = now;
        for (int i = activeCount - 1; i >= 0 && activeCount > 1; i--) {
            Pollable member = active[i];
            if (!member.busy && i != lastBusy && armMember(member)) {
                remove(member);
            }
            member.busy = false;
        }
    }

    @SuppressWarnings("NullAway") // Nothing reads beyond the count.
    private void remove(Pollable member) {
        Pollable last = active[--activeCount];
        if (lastBusy == activeCount) {
            lastBusy = member.index;
        }
        active[member.index] = last;
        last.index = member.index;
        active[activeCount] = null;
        member.index = Pollable.PARKED;
    }
}
