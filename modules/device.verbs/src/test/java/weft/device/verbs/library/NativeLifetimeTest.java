package weft.device.verbs.library;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import weft.device.DeviceException;
import weft.device.Fault;

class NativeLifetimeTest {
    private final AtomicInteger destroyed = new AtomicInteger();
    private final NativeLifetime lifetime = new NativeLifetime("the thing", destroyed::incrementAndGet);

    @Test
    void theLastUserDestroysAClosedObjectOnce() throws DeviceException {
        lifetime.derive(() -> "child");
        lifetime.close();
        assertThat(destroyed).hasValue(0);
        assertThatThrownBy(() -> lifetime.borrow(() -> "late")).hasMessage("the thing has been closed");

        lifetime.release();
        lifetime.close();
        assertThat(destroyed).hasValue(1);
    }

    @Test
    void aFailedUserHoldsNothing() {
        assertThatThrownBy(() -> lifetime.derive(() -> {
                    throw new DeviceException(Fault.FAILED, "no");
                }))
                .hasMessage("no");
        assertThat(destroyed).hasValue(0);
        lifetime.close();
        assertThat(destroyed).hasValue(1);
    }
}
