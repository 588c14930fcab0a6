import java.util.stream.LongStream;

/** The JVM takes SIGSEGV for its own use: in null checks and for stack overflow. */
public class Workers {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(LongStream.range(0, 3_000_000).parallel().map(n -> n * n % 7).sum());
        int nulls = 0;
        for (int i = 0; i < 200_000; i++) {
            try {
                (i % 50_000 == 49_999 ? null : "text").length();
            } catch (NullPointerException expected) {
                nulls++;
            }
        }
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println(nulls + " nulls, then an overflow");
        }
        System.exit(new ProcessBuilder("sh", "-c", "exit 6").start().waitFor());
    }
}
