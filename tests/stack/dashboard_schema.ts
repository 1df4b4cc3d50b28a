// Grafana's own types for a dashboard, narrowed by panel type and made to fit JSON.
import type * as schema from "@grafana/schema";
import type * as bargauge from "@grafana/schema/dist/esm/raw/composable/bargauge/panelcfg/x/BarGaugePanelCfg_types.gen";
import type * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as timeseries from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

// JSON holds an enum's values, which TypeScript does not take for its members.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

type Panel<Type, Options, Custom = never> = Omit<schema.Panel, "type" | "options" | "fieldConfig"> & {
  type: Type;
  options?: Options;
  fieldConfig: Omit<schema.FieldConfigSource, "defaults"> & {
    defaults: Omit<schema.FieldConfig, "custom"> & { custom?: Custom };
  };
};

export type Dashboard = Json<
  Omit<schema.Dashboard, "panels"> & {
    panels: Array<
      | Panel<"stat", stat.Options>
      | Panel<"bargauge", bargauge.Options>
      | Panel<"timeseries", timeseries.Options, timeseries.FieldConfig>
      | Panel<"table", table.Options, table.FieldConfig>
    >;
  }
>;
