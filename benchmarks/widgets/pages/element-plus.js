import ElementPlus from "element-plus";
import "element-plus/dist/index.css";
import { createApp, reactive, ref } from "vue";
import * as shared from "./shared.js";

const options = (list) => `<el-option v-for="each in ${list}" :key="each.value" v-bind="each" />`;
const item = (label, field) => `<el-form-item label="${label}">${field}</el-form-item>`;

createApp({
  setup() {
    const towns = ref([]);
    const search = async (words) => (towns.value = await shared.findTowns(words));
    return {
      ...shared,
      towns,
      search,
      it: reactive({ multiple: [...shared.FIRST_EXTRAS], checkboxes: [] }),
    };
  },
  template: `<el-form :model="it" label-width="auto">
    ${item("Full name", `<el-input v-model="it.text" />`)}
    ${item("Plants", `<el-input-number v-model="it.number" :min="1" :max="20" />`)}
    ${item("Service", `<el-select v-model="it.select" placeholder="What we do">${options("SERVICES")}</el-select>`)}
    ${item("Plot", `<el-select-v2 v-model="it.long" :options="PLOTS" />`)}
    ${item("Extras", `<el-select v-model="it.multiple" multiple>${options("EXTRAS")}</el-select>`)}
    ${item("Town", `<el-select v-model="it.autocomplete" filterable remote :remote-method="search">${options("towns")}</el-select>`)}
    ${item("Time", `<el-radio-group v-model="it.radios"><el-radio v-for="each in TIMES" v-bind="each" /></el-radio-group>`)}
    ${item("Tools", `<el-checkbox-group v-model="it.checkboxes"><el-checkbox v-for="each in TOOLS" v-bind="each" /></el-checkbox-group>`)}
    ${item("Locked gate", `<el-switch v-model="it.switch" />`)}
    ${item("Urgency", `<el-rate v-model="it.rating" />`)}
    ${item("Hours", `<el-slider v-model="it.slider" :max="10" />`)}
    ${item("First visit", `<el-date-picker v-model="it.date" format="DD/MM/YYYY" value-format="YYYY-MM-DD" />`)}
    ${item("Last visit", `<el-date-picker v-model="it.calendar" :editable="false" value-format="YYYY-MM-DD" />`)}
    <el-button type="primary" @click="send(it)">Book</el-button>
  </el-form>`,
})
  .use(ElementPlus)
  .mount("#app");
