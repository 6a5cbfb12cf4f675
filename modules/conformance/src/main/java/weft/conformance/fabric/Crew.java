package weft.conformance.fabric;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Threads that a test starts. Closing waits for them all, and fails if one did or is stuck. */
final class Crew implements AutoCloseable {
    private final Rig rig;
    private final Map<Thread, FutureTask<Boolean>> members = new LinkedHashMap<>();

    Crew(Rig rig) {
        this.rig = rig;
    }

    Thread start(Thread.Builder kind, Rig.Step work) {
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            work.run();
            return true;
        });
        Thread thread = kind.unstarted(task);
        thread.setDaemon(true);
        members.put(thread, task);
        thread.start();
        return thread;
    }

    /** Starts a thread, and gives it the time to fall asleep. */
    Thread startSleeper(Thread.Builder kind, Rig.Step work) {
        Thread thread = start(kind, work);
        long deadline = System.nanoTime() + rig.stage.moment().toNanos();
        rig.stage.sleepUntil(() -> thread.getState() != Thread.State.RUNNABLE || System.nanoTime() - deadline > 0);
        return thread;
    }

    @Override
    public void close() {
        rig.stage.sleepUntil(() -> members.values().stream().allMatch(FutureTask::isDone)
                || members.values().stream().anyMatch(task -> task.state() == Future.State.FAILED));
        try {
            members.forEach((_, task) -> {
                if (task.state() == Future.State.FAILED) {
                    throw new AssertionError("a thread failed", task.exceptionNow());
                }
            });
            members.forEach((thread, task) -> {
                if (!task.isDone()) {
                    throw new AssertionError("a thread is stuck at " + Arrays.toString(thread.getStackTrace()));
                }
            });
        } finally {
            members.keySet().forEach(Thread::interrupt);
        }
    }
}
