package weft.rpc.transport;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A future that a callback may wait for. A callback runs on the event loop's owner, which would wait for itself unless
 * it turned the loop meanwhile. Dependent futures do the same.
 */
public class PollingFuture<T> extends CompletableFuture<T> {
    private final CallLoop loop;

    public PollingFuture(CallLoop loop) {
        this.loop = loop;
    }

    @Override
    public final <U> CompletableFuture<U> newIncompleteFuture() {
        return new PollingFuture<>(loop);
    }

    @Override
    public final T join() {
        pollIfOwner();
        return super.join();
    }

    @Override
    public final T get() throws InterruptedException, ExecutionException {
        pollIfOwner();
        return super.get();
    }

    @Override
    public final T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (isDone() || !loop.isOwner()) {
            return super.get(timeout, unit);
        }
        handle((_, _) -> true).completeOnTimeout(false, timeout, unit).join();
        return super.get(0, unit);
    }

    private void pollIfOwner() {
        if (!isDone() && loop.isOwner()) {
            var _ = whenComplete((_, _) -> loop.post(() -> {})); // Another thread may complete a dependent future.
            loop.turnUntil(this::isDone);
        }
    }
}
