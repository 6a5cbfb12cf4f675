package weft.device.tcp;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reusable views of one buffer, so that several of its ranges can go into one system call. */
final class Windows {
    static final int COUNT = 6;

    private final ByteBuffer whole;
    private final @Nullable ByteBuffer[] views = new ByteBuffer[COUNT];

    Windows(ByteBuffer whole) {
        this.whole = whole;
    }

    ByteBuffer get(int index, int from, int to) {
        ByteBuffer view = views[index];
        if (view == null) {
            view = whole.duplicate();
            views[index] = view;
        }
        return view.limit(to).position(from);
    }
}
